"""What a ticket's writer wrote, without its markup, its signature and the thread that it quotes."""

import re
from typing import TYPE_CHECKING

from fullcount.core.text import words

if TYPE_CHECKING:
    from mailparser_reply import EmailReply

# Plain text has angle brackets too, as round an address, so only these tags make a text HTML.
_TAGS = r"(?:p|div|span|a|b|i|strong|em|li|td|h\d|body|html)"
_HTML = re.compile(rf"(?i)</{_TAGS}>|<br\s*/?>|<p>")
# A first line with no such tag is plain text: a subject that was joined to a body.
_SUBJECT = re.compile(rf"(?i)(?!.*<(?:!|br|/?{_TAGS}[\s>])).*\n\n|")
_BLANK_LINES = re.compile(r"\n\s*\n")
# No header or sign-off is this long, and the parser's time grows with the square of a line.
_LONG_LINE = re.compile(r".{200,}")
_STAND_IN = re.compile("\0(\\d+)\0")
_QUOTED_LINE = re.compile(r"(?m)^>.*\n?")
# A message with fewer words, such as "please see below", is about what it quotes.
_FEWEST_WORDS = 6
# The parser takes all that follows "Thanks," for a signature. It is one only if it is this short.
_MOST_SIGN_OFF_WORDS, _MOST_SIGNATURE_WORDS = 5, 150


def cleaned(ticket: str) -> str:
    """A text that has none of those is given back as it is."""
    text = _without_markup(ticket.replace("\0", ""))
    return _newest_message(text) or text or ticket


def _without_markup(text: str) -> str:
    if not _HTML.search(text):
        return text
    import html_text

    subject = _SUBJECT.match(text)
    assert subject is not None
    return subject.group() + str(html_text.extract_text(f"<div>{text[subject.end() :]}"))


def _newest_message(text: str) -> str:
    from mailparser_reply import EmailMessage
    from mailparser_reply.constants import MAIL_LANGUAGES

    long_lines: list[str] = []

    def set_aside(line: re.Match[str]) -> str:
        long_lines.append(line.group())
        return f"{'>' if line.group().startswith('>') else ''}\0{len(long_lines) - 1}\0"

    def restored(part: str) -> str:
        return _STAND_IN.sub(lambda found: long_lines[int(found[1])], part)

    short = _LONG_LINE.sub(set_aside, _BLANK_LINES.sub("\n\n", text))
    replies = EmailMessage(short, list(MAIL_LANGUAGES), keep_hyphen_lists=True).read().replies
    if len(replies) == 1 and not replies[0].signatures and not replies[0].headers:
        return text
    own, quoted = list[str](), list[str]()
    for reply in replies:
        signature = reply.signatures if _is_signature(restored(reply.signatures)) else ""
        whole = reply.content.removesuffix(signature).strip()
        own.append(_own_lines(whole, reply))
        quoted.append(whole)
    found = restored("\n\n".join(filter(None, own)))
    for older in quoted:
        if len(words(found)) < _FEWEST_WORDS and older not in own:
            found += f"\n\n{restored(older)}"
    return found.strip()


def _is_signature(text: str) -> bool:
    sign_off = text.lstrip("-_\n").partition("\n")[0]
    return (
        len(words(sign_off)) <= _MOST_SIGN_OFF_WORDS and len(words(text)) <= _MOST_SIGNATURE_WORDS
    )


def _own_lines(content: str, reply: "EmailReply") -> str:
    """Under a header, these are the lines between and below those that are marked as quoted."""
    if not reply.headers:
        return content
    below = content.partition(reply.headers)[2].strip()
    return _QUOTED_LINE.sub("", below).strip() if below.startswith(">") else ""
