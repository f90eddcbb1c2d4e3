import pytest

from fullcount.kinds.triage.cleaning import cleaned

OWN = "My parcel never arrived and the tracking page is empty."
OLD = "Your invoice for March is attached, please pay it."


@pytest.mark.parametrize(
    "ticket",
    [
        f"<html><head><style>p {{color: red}}</style></head><body><p>{OWN}</p></body></html>",
        f"<div>{OWN}<script>alert(1)</script></div>",
        f"{OWN}\n\nSent from my iPhone",
        f"{OWN}\n\nBest regards,\nA. Customer\nAccounts payable, Example Ltd",
        f"{OWN}\n\n-- \nA. Customer\n+1 555 0100",
        f"{OWN}\n\nMit freundlichen Grüßen\nA. Kunde",
        f"{OWN}\n\nOn Mon, 3 Mar 2025 at 10:00, Desk <desk@example.com> wrote:\n> {OLD}",
        f"{OWN}\r\n\r\nOn Mon, 3 Mar 2025, Desk wrote:\r\n> {OLD * 9}\r\n> Thanks,\r\n> Desk",
        f"On Mon, 3 Mar 2025, Desk wrote:\n> {OLD}\n\n{OWN}",
        f"{OWN}\n\n-----Original Message-----\nFrom: desk@example.com\nSent: Monday\n\n{OLD}",
        f"{OWN}\n\nVon: desk@example.com\nGesendet: Montag\nBetreff: Rechnung\n\n{OLD}",
        f"<p>{OWN}</p><p>Thanks,<br>A.</p>On Mon, Desk wrote:<blockquote>{OLD}</blockquote>",
    ],
)
def test_markup_signatures_and_quoted_threads_go(ticket):
    assert cleaned(ticket) == OWN


@pytest.mark.parametrize(
    "ticket",
    [
        "Mail to <desk@example.com> bounces if size < 5 MB and > 1 MB.",
        f"Steps:\n- open the app\n- press pay\n\n{OWN}",
        f"Lost parcel\n\nThanks, but my parcel has still not come and I need it by Friday.\n{OWN}",
        "Printer\n\nWarning: cannot send mail to the scanner, it says.",
        f"It prints this:\n> permission denied\n{OWN}",
        "Please change my flight booking for me.\n\nFrom: London\nTo: Paris\nDate: 3 March\n\nSoon",
        f"{OWN}\n\nOn March 3 the collector wrote:\nyou owe 500 dollars. I do not owe it.",
        f"New message from the contact form\n\nFrom: a@example.com\nSubject: Late\n\n{OWN}",
        f"{OLD}\n\nBegin forwarded message:\n\nFrom: a@example.com\nSubject: Late\n\n{OWN}",
        f"FW: Late\n\n{OLD}\n\nFrom: a@example.com\nSubject: Late\n\n{OWN}",
        "Crash\n\nClick <a href='x'>here</a>\nif (i<len) { crash(); }\nThe database is wiped.",
        "I type <b>x</b><br> and a <script> tag runs. This is a security problem.",
        "<div>Steps</div>\n```\nList<String> names;\n```",
        "Sent from my iPhone",
        "<p></p>",
        "",
    ],
)
def test_what_only_looks_like_those_stays(ticket):
    assert cleaned(ticket) == ticket


def test_a_subject_stays_apart_from_a_body_of_html():
    assert (
        cleaned(f"Late <again>\n\n<p>{OWN}&nbsp;&amp; more</p>") == f"Late <again>\n\n{OWN} & more"
    )


def test_a_bare_forward_is_about_what_it_quotes():
    assert OLD in cleaned(f"See below.\n\nFrom: desk@example.com\nSubject: Invoice\n\n{OLD}")


@pytest.mark.parametrize(
    "more", ["but it still fails. I am locked out.", "PS: please cancel my plan"]
)
def test_prose_under_a_sign_off_stays(more):
    assert cleaned(f"{OWN}\n\nThanks,\nA. Customer\n\n{more}") == f"{OWN}\n{more}"


def test_a_bracket_that_opens_no_tag_is_text():
    assert cleaned("<p>It fails if i<len and then it wipes all.</p>").endswith("it wipes all.")
