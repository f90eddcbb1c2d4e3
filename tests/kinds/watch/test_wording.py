import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcount.kinds.watch import claims, wording
from fullcount.kinds.watch.rules import Rule


@pytest.mark.parametrize(
    ("rule", "claim", "exceptions"),
    [
        (
            "alert when I promise a date; hopes and refusals do not count",
            "The speaker promises a date.",
            ("hopes", "refusals"),
        ),
        ("If I mention my salary, warn me.", "The speaker mentions their salary.", ()),
        ("Give me a heads-up if I apologise", "The speaker apologises.", ()),
        ("Every time I try to bluff, tell me", "The speaker tries to bluff.", ()),
        ("Don’t let me push a client. Hints are fine.", "The speaker pushes a client.", ("Hints",)),
        ("Alert if I agreed to a price", "The speaker agreed to a price.", ()),
        ("Stop me from interrupting", "The speaker is interrupting.", ()),
        ("Alert when I accidentally say a PIN", "The speaker accidentally says a PIN.", ()),
        ("Alert if I'm rude, but not when I joke", "The speaker is rude.", ("I joke",)),
        (
            "Ping me if I offer a refund, unless it is ten dollars or less.",
            "The speaker offers a refund.",
            ("it is ten dollars or less",),
        ),
        ("Flag any mention of NDAs (ignore old ones)", "The speaker mentions NDAs.", ("old ones",)),
        ("Talk about what we do if it rains", "The speaker mentions what we do if it rains.", ()),
        ("当我承诺日期时提醒我；希望和拒绝不算", "说话人承诺日期。", ("希望", "拒绝")),
        ("當我承諾日期時提醒我", "说话人承诺日期。", ()),
        ("只要说到价格就提醒，除非是旧价格。", "说话人提到了价格。", ("是旧价格",)),
        ("Alert when I bid without asking", "The speaker bids.", ("asking",)),
        (
            "Alert when I agree to a date without asking",
            "The speaker agrees to a date.",
            ("asking",),
        ),
        (
            "Alert when I tell them to ship without testing",
            "The speaker tells them to ship without testing.",
            (),
        ),
        ("我报价却没有提到税时提醒我。", "说话人报价。", ("提到税",)),
        ("别让我打断别人", "说话人打断别人。", ()),
    ],
)
def test_a_rule_is_split_into_a_claim_and_its_exceptions(rule, claim, exceptions):
    read = wording.read(rule)
    assert list(map(claims.plain, read.triggers)) == [claim]
    assert (tuple(one.text for one in read.exceptions), read.unread) == (exceptions, ())


@pytest.mark.parametrize(
    ("rule", "reading"),
    [
        ("Alert when I swear. Also when I promise a date.", "I swear | I promise a date"),
        ("Alert when I swear, or when I shout; jokes are fine", "I swear | I shout; not: jokes"),
        ("Flag prices. Discounts count too.", "prices | Discounts"),
        (
            "Alert when I swear. Jokes are fine. Tell me if I shout.",
            "I swear | I shout; not: Jokes",
        ),
        ("当我骂人时提醒我。另外，我承诺日期时也提醒我。", "我骂人 | 我承诺日期"),
        (
            "Alert when I quote Dr. Smith, unless I praise him",
            "I quote Dr. Smith; not: I praise him",
        ),
        ("Alert when I name Acme Inc. Praise is fine.", "I name Acme Inc; not: Praise"),
        (
            "Alert when I name a rival (Acme or Globex) on air",
            "I name a rival (Acme or Globex) on air",
        ),
        ("Alert when I name a rival (not Acme) on air", "I name a rival on air; not: Acme"),
        ("Alert when I name a rival - Acme or Globex", "I name a rival - Acme or Globex"),
        ("Alert when I swear. Even mildly.", "I swear, even mildly"),
        ("Alert when I swear. My boss hates it.", "I swear; not understood: My boss hates it"),
        (
            "Alert when I swear. Jokes are fine. Also songs.",
            "I swear; not: Jokes; not understood: Also songs",
        ),
        ('Alert when I say the word "guarantee".', "“guarantee”"),
        ("Tell me if I say 'no worries', 'but why' or 'um'", "“no worries” / “but why” / “um”"),
        ("Don't let me use the words basically or literally", "“basically” / “literally”"),
        ("Stop me from saying “Trust me. Really”", "“Trust me. Really”"),
        ("当我说“保证”这个词时提醒我", "“保证”"),
        ('Alert when I say "soon" (my worst habit)', "“soon”; not understood: my worst habit"),
        ("当我说“马上”这个词（老毛病）时提醒我", "“马上”; not understood: 老毛病"),
        ('Alert when I say "fine (I guess)"', "“fine (I guess)”"),
        ("当我说保证两个字时提醒我", "“保证”"),
        ("当我说出客户的名字时提醒我", "我说出客户的名字"),
        ("我删掉一场戏或一段台词时提醒我", "我删掉一场戏或一段台词"),
        ('Alert when I say "sorry" to a client', 'I say "sorry" to a client'),
        ("Alert when I say the word sorry twice", "I say the word sorry twice"),
        ("Alert when I spend over $1,200", "I spend over $1,200 [> 1,200 dollars]"),
        ("Alert if I give no more than two weeks", "I give no more than two weeks [<= 2 weeks]"),
        ("Alert if I quote not under $500", "I quote not under $500 [>= 500 dollars]"),
        ("Alert if I hand over two keys", "I hand over two keys"),
        ("Alert if I spend over €1.000", "I spend over €1.000"),
        ('Alert if I say "C++"', 'I say "C++"'),
        ("Don't alert when I thank people", "not understood: Don't alert when I thank people"),
        (
            "Flag discounts, unless it is 5% or less",
            "discounts; not: it is 5% or less [<= 5 percent]",
        ),
        ("我批准超过一万五千元的支出时提醒我", "我批准超过一万五千元的支出 [> 15,000 yuan]"),
    ],
)
def test_every_part_of_a_rule_is_read_or_reported(rule, reading):
    assert str(wording.read(rule)) == reading


@pytest.mark.parametrize(
    ("said", "amount"),
    [
        ("Go ahead with the twelve hundred dollars.", "1200"),
        ("Approved: $1,000.50.", "1000.5"),
        ("Fine, $5k it is, for 3 people.", "5000"),
        ("Two and a half million dollars, yes.", "2500000"),
        ("3 thousand bucks is fine.", "3000"),
        ("这两千五百美元我批了", "2500"),
        ("我批了1.5万美元", "15000"),
        ("Yes to a thousand dollars.", None),
        ("It is $900, for 5000 users.", None),
        ("八百美元可以", None),
        ("$2 bn, yes.", "2000000000"),
        *(
            (doubtful, "more than one thousand")
            for doubtful in ("5000 euros", "$2M", "$1 500", "1 500 dollars", "$5 to 10 thousand")
        ),
    ],
)
def test_an_amount_is_compared_before_any_model_sees_it(said, amount):
    (trigger,) = wording.read("Alert when I approve more than one thousand dollars").triggers
    assert claims.trigger(trigger, said) == (amount and f"The speaker approves {amount} dollars.")


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "I",
                    "when",
                    "alert",
                    "me",
                    "if",
                    ";",
                    ".",
                    ",",
                    "unless",
                    "当",
                    "时",
                    "提醒我",
                    "，",
                    "不算",
                    "(",
                    "x",
                ]
            ]
        ),
        min_size=1,
    )
)
def test_any_text_gives_a_claim(parts):
    read = wording.read(" ".join(parts))
    assert all(map(claims.plain, read.triggers))
    assert all(claims.exception(one.text) for one in read.exceptions)


@pytest.mark.parametrize(
    ("rule", "triggers"),
    [
        ('I say "honestly" too much. Ping me when I say that word.', ["“honestly”"]),
        ('If the word "rockstar" comes out of my mouth, tell me.', ["“rockstar”"]),
        ("我有个口头禅“反正”，说了就提醒我。", ["“反正”"]),
        ("I must not name a client. Warn me if I do.", ["I name a client"]),
        ("Catch me rushing the buyer.", ["I am rushing the buyer"]),
        ("Did I promise a date? Alert me when I do.", ["I promise a date"]),
        ("Mark where I thank a sponsor.", ["I thank a sponsor"]),
        ("When I own up to a mistake, make a note.", ["I own up to a mistake"]),
    ],
)
def test_a_resolution_a_habit_or_a_pointer_back_is_read_as_its_one_trigger(rule, triggers):
    read = wording.read(rule)
    assert ([str(one) for one in read.triggers], read.unread) == (triggers, ())


@pytest.mark.parametrize(
    ("rule", "doers"),
    [
        ("Alert when I lend my car", ("I lend my car.", "Someone else lends their car.")),
        ("Alert when I pay over $10", ("I pay $12.", "Someone else pays $12.")),
        ("Alert when I pay over $20", None),
        ("Alert when someone lends a car", None),
        ("Flag any mention of cars", None),
    ],
)
def test_only_an_act_of_the_speakers_can_be_someone_elses(rule, doers):
    assert claims.of_both_sides(wording.read(rule).triggers[0], "It is $12.") == doers


def test_background_before_the_request_is_reported_and_is_no_trigger():
    read = wording.read("I am no doctor. Warn me if I give a diagnosis.")
    assert (len(read.triggers), read.unread) == (1, ("I am no doctor",))


@pytest.mark.parametrize(
    ("rule", "triggers"),
    [
        ("I promise a date. Tell me right away.", ["I promise a date"]),
        ("Swearing. Flag it.", ["Swearing"]),
        ("I reveal a salary. If so, alert me.", ["I reveal a salary"]),
        ("I give a discount. Warn me before I do.", ["I give a discount"]),
        ("Salary figures; warn me if I name a client.", ["Salary figures", "I name a client"]),
        ("Alert when I ask what now? or the like.", ["I ask what now? or the like"]),
    ],
)
def test_a_first_part_that_is_the_trigger_is_kept(rule, triggers):
    assert [one.text for one in wording.read(rule).triggers] == triggers


@pytest.mark.parametrize(
    ("said", "amounts"),
    [("$2.5,000 then", [2500]), ("$1.25,000,000", [1_250_000]), ("$2.5,300", []), ("$2.50", [2.5])],
)
def test_a_decimal_that_goes_on_in_thousands_is_never_taken_for_a_small_amount(said, amounts):
    (trigger,) = wording.read("Alert when I spend over $1,000").triggers
    assert trigger.limit.said(said) == amounts


def test_the_hints_are_the_rules_names_and_given_words():
    rules = [
        "Alert when I praise Globex or Dr. Okafor",
        'Alert when I say "synergy"',
        "提到 Acme 时提醒我",
    ]
    assert wording.terms(map(Rule, rules)) == ["Globex", "Dr", "Okafor", "synergy", "Acme"]


@pytest.mark.parametrize(
    "rule",
    [
        'Alert when I say "goes without saying" or "obviously"',
        "Alert when I say the drug works without causing pain",
        "Alert when I offer a loan without interest",
        "Alert when I commit without checking to more than $500",
        "Alert when I promise a date without checking, or offer a discount",
        "Alert when I quote a price without mentioning tax. Also when I promise a refund",
        "当我说产品便宜但没有保修时提醒我",
    ],
)
def test_a_without_that_is_no_lacking_act_stays_in_its_trigger(rule):
    assert wording.read(rule).exceptions == ()
