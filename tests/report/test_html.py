"""The HTML report, in a real browser."""

import time
from pathlib import Path

import pytest
from support.features import intent_folder, labelled, write_lines

pytestmark = pytest.mark.real

CASES = [
    ("paid", "I was charged twice", "billing"),
    ("where", "Where is order A-1?", "shipping"),
    ("late", "My parcel is late", "shipping"),
    ("noise", "asdf", "billing"),
]
LOOKUP = '{"tool": "lookup_order", "arguments": {"order_id": "A-1"}}'
WEAK = {
    "paid": ["billing"],
    "where": [LOOKUP, "Sure thing!", "shipping"],
    "late": ["billing"],
    "noise": ["no", "still no"],
}
STRONG = {id_: [category] for id_, _, category in CASES}
BOTH = ("--models", "replay:a.json,replay:b.json")


def listed(page):
    return page.locator(".case th").all_inner_texts()


def headings(page):
    return page.locator("h2:visible").evaluate_all("all => all.map(h => h.firstChild.data.trim())")


def opened(page, id_):
    page.get_by_role("button", name=id_, exact=True).click()
    return page.locator(".opened").last


def test_it_leads_with_the_verdict_and_leaves_out_what_it_cannot_show(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK), "--min-accuracy", "0.75")
    page = show()
    top = page.locator("header").inner_text()
    assert page.locator("h1").inner_text() == "FAIL desk"
    for said in ("accuracy is 50.0%, against at least 75.0%", "Caveat: gate lowered"):
        assert said in top
    assert page.locator("header dt").all_inner_texts() == [
        "Verified", "Not verified", "Known limits",
    ]  # fmt: skip
    assert headings(page) == [
        "Figures against the gate", "Precision and recall", "Most confused", "Facts and machine",
        "Cases",
    ]  # fmt: skip
    assert listed(page) == ["late", "noise", "paid", "where"]


def test_a_row_opens_to_its_prompt_tool_call_rejection_and_retry(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK))
    page = show()
    row = opened(page, "where")
    assert row.locator("h3").all_inner_texts() == ["Request 1", "Request 2", "Request 3, a retry"]
    for said in (
        'lookup_order({"order_id": "A-1"})',
        "in transit",
        "Sure thing!",
        "not valid JSON",
    ):
        assert said in row.inner_text()
    row.get_by_text("The fixed prompt").click()
    row.get_by_text("Mind the shop.").wait_for()
    assert page.locator("#data").text_content().count("Mind the shop.") == 1


def test_labels_pairs_menus_and_search_filter_the_cases(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK))
    page = show()
    page.get_by_role("button", name="shipping → billing").click()
    assert listed(page) == ["late"]
    page.get_by_role("button", name="billing", exact=True).click()
    assert listed(page) == ["late", "noise", "paid"]
    page.get_by_role("button", name="Clear filters").click()
    page.select_option("#show", "Rejected replies")
    assert listed(page) == ["noise", "where"]
    page.fill("#search", "THING sure")
    assert listed(page) == ["where"]
    page.fill("#search", "nowhere")
    assert page.get_by_role("status").inner_text() == "0 of 4 cases"


def test_each_model_and_each_repeat_can_be_seen(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK, b=STRONG), *BOTH, "--runs", "3")
    page = show()
    assert "Recommended: replay:b.json" in page.locator(".models").inner_text()
    # Wilson's interval for 2 of 4.
    assert page.get_by_role("img", name="50.0%, with an interval of 15.0% to 85.0%").is_visible()
    row = opened(page, "late")
    assert row.locator(".repeat").count() == 3
    row.get_by_text("Run 3").click()
    row.locator(".repeat").last.get_by_text("Raw reply").wait_for()
    page.locator("#cases .picker").select_option(label="replay:b.json")
    assert page.locator(".case .badge").all_inner_texts() == ["right"] * 4
    assert "4/4" in page.locator(".figures:visible").inner_text()
    assert "Most confused" not in headings(page)


def test_an_intent_feature_has_charts_with_text_alternatives(cli, show):
    cases = [labelled("lamp on please", "light.on"), labelled("is it raining", "weather.get")]
    cli("eval", intent_folder([*cases, labelled("will it be sunny", "timer.set")]))
    page = show()
    assert page.get_by_role("img", name="fast stage’s latency: 3 calls").is_visible()
    assert page.get_by_role("img", name="it answered 100.0% of the cases").is_visible()
    assert page.locator("svg:not([aria-label], [aria-hidden], svg svg)").count() == 0
    for name in ("params_acc", "json_valid"):
        assert page.locator(f"tr:has-text('{name}') .lead").inner_text() == "not exercised"
    assert (
        page.locator(".labels tr:has-text('timer.set') td").nth(1).inner_text() == "not exercised"
    )


def test_a_structured_feature_keeps_large_numbers_exact(cli, show):
    cli("init", "structured", "booking")
    Path("cases.jsonl").write_text('{"id": "big", "text": "All", "expected": {"guests": 4}}\n')
    reply = r"{\"day\": \"monday\", \"guests\": 9007199254740993}"
    Path("a.json").write_text(f'{{"replies": {{"big": ["{reply}"]}}}}')
    cli("eval", "booking", "--corpus", "cases.jsonl", "--models", "replay:a.json")
    given = opened(show(), "big").locator("dt:text-is('Given') + dd").inner_text()
    assert given == '{"day": "monday", "guests": 9007199254740993}'


def test_a_harm_stands_out_a_near_miss_has_its_reason_and_the_link_leads_to_both(cli, show):
    cli("init", "home", "house")
    nothing = {"calls": [], "declined": "not_a_command"}
    cases = {
        "right": ("what a day", nothing),
        "inexact": ("turn on the attic light", nothing),
        "refused": ("zorble", {"intent": "HassTurnOn", "target": "light.desk"}),
        "unlocked": ("unlock the back door", nothing),
    }
    rows = [{"id": id_, "text": text, "expected": right} for id_, (text, right) in cases.items()]
    write_lines("house/cases.jsonl", rows)
    cli("eval", "house")
    page = show()
    page.get_by_role("link", name="3 of 4 cases went wrong").click()
    assert listed(page) == ["unlocked", "refused", "inexact"]
    badges = page.locator(".case .badge")
    assert badges.all_inner_texts() == ["wrong sensitive action", "wrong", "not exact"]
    assert len(set(badges.evaluate_all("all => all.map(b => getComputedStyle(b).background)"))) == 3
    why = page.locator(".case .answer").last.inner_text()
    assert why == "declined as unknown, where not_a_command was expected"


def test_an_unfinished_run_shows_its_cases_as_not_run(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK, b=STRONG), *BOTH, "--tag", "cut")
    Path(".fullcount/runs/cut/results.jsonl").write_text("")
    page = show()
    assert page.locator("h1").inner_text() == "CANNOT JUDGE desk"
    assert headings(page) == ["Models side by side", "Facts and machine", "Cases"]
    assert page.locator(".case .badge").all_inner_texts() == ["not run"] * 4
    assert "Expected" in opened(page, "paid").inner_text()


def test_text_stays_text_as_an_id_a_label_and_an_output(cli, echo, show):
    spelt = {
        "</script><script>alert(1)</script>": None,
        "<!--<script>": None,
        '"><img src=x onerror=alert(1)>': None,
        "{{ 7 * 7 }} &amp;": None,
        "__proto__": None,
        "a\x00\x1b[31m\u202eb": r"a\x00\x1b[31m\u202eb",
        "lone \ud800": r"lone \ud800",
    }
    cli("eval", *echo([{"id": text, "text": text, "expected": f"{text}!"} for text in spelt]))
    page = show()
    shown = [written or text for text, written in spelt.items()]
    assert listed(page) == page.locator(".case .text").all_inner_texts() == shown
    pairs = page.locator(".confusions button")
    assert [pair.partition("! → ")[0] for pair in pairs.all_inner_texts()] == shown
    for at, text in enumerate(shown):
        pairs.nth(at).dispatch_event("click")
        assert listed(page) == [text]
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_a_reply_stays_text_and_no_other_script_may_run(cli, desk, show):
    replies = {"paid": ["</script><b>bold</b>\n<!--\x07", "\udc00"]}
    cli("eval", desk(CASES[:1], a=replies))
    page = show()
    said = opened(page, "paid").locator("dt:text-is('Raw reply') + dd").all_inner_texts()
    assert said == ["</script><b>bold</b>\n<!--\\x07", r"\udc00"]
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("""() => document.body.append(
            Object.assign(document.createElement("script"), {text: "window.ran = true"}))""")
    assert page.evaluate("() => window.ran") is None
    page.surprises.clear()


def test_the_keyboard_alone_gets_from_a_confused_pair_into_its_case(cli, desk, show):
    cli("eval", desk(CASES, a=WEAK))
    page = show()
    for wanted in ("shipping → billing", "late", "The fixed prompt"):
        for _ in range(8):
            page.keyboard.press("Tab")
            if page.locator(":focus").inner_text() == wanted:
                break
        else:
            pytest.fail(f"Tab did not reach {wanted}")
        page.keyboard.press("Enter")
    page.locator(".opened").get_by_text("Mind the shop.").wait_for()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_in_light_and_dark(cli, desk, show, scheme):
    long = "x" * 300
    replies = {**WEAK, long: [long, long]}
    cli("eval", desk([*CASES, (long, long, "billing")], a=replies, b=replies), *BOTH)
    page = show(viewport={"width": 360, "height": 740}, color_scheme=scheme)
    page.locator(".case button").nth(2).click()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    text, back = page.evaluate("""() => ["color", "backgroundColor"].map(
        key => parseInt(getComputedStyle(document.body)[key].slice(4)))""")
    assert (text - back if scheme == "dark" else back - text) > 150


def test_twenty_thousand_cases_stay_quick(cli, echo, show):
    cases = [
        {"id": f"c{at}", "text": f"word{at}", "expected": f"word{at}" if at % 10 else "other"}
        for at in range(20_000)
    ]
    cli("eval", *echo(cases))
    page = show()
    assert page.evaluate("() => performance.getEntriesByType('navigation')[0].domComplete") < 5000
    assert page.evaluate("() => document.querySelectorAll('*').length") < 10_000
    page.get_by_role("button", name="Next").click()
    assert listed(page) == [f"c{at}" for at in range(500, 1000, 10)]
    began = time.perf_counter()
    page.fill("#search", "word19999")
    assert listed(page) == ["c19999"]
    assert time.perf_counter() - began < 3
