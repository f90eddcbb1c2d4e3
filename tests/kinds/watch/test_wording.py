import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullcount.kinds.watch import claims, wording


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
        ("别让我打断别人", "说话人打断别人。", ()),
    ],
)
def test_a_rule_is_split_into_a_claim_and_its_exceptions(rule, claim, exceptions):
    read = wording.read(rule)
    assert (claims.trigger(read), read.exceptions) == (claim, exceptions)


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
    assert claims.trigger(read)
    assert all(claims.exception(one) for one in read.exceptions)
