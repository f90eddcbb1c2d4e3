"""What a ticket's writer wrote, without its markup, its signature and the thread that it quotes.

A line too many costs little, and a lost request much, so whatever is in doubt stays.
"""

import re
from typing import TYPE_CHECKING

from fullcount.core.text import words

if TYPE_CHECKING:
    from mailparser_reply import EmailReply

_TAG = (
    r"</?(?:p|div|span|a|b|i|u|br|hr|strong|em|font|img|[ou]l|li|table|tbody|t[rdh]|h\d|blockquote"
    r"|body|head|html)(?:\s[^<>]*)?/?>"
)
# Plain text and Markdown have tags too. A body is HTML if it opens with one, or if tags break its
# lines and it has no other angle brackets.
_HTML = re.compile(rf"(?i)\s*(?:<!doctype|{_TAG})|(?=[\s\S]*<(?:br\s*/?|p)>)(?:[^<]++|{_TAG})*+\Z")
_STRAY_BRACKET = re.compile(r"(?i)<(?!!|/?[a-z][\w:]*(?:\s[^<>]*)?/?>)")
_CODE_FENCE = "```"
# A first line that stands apart, has no tag and is no sentence: a subject, joined to its body.
_SUBJECT = re.compile(rf"(?i)(?!.*(?:<!|{_TAG})).*(?:\n\n|\Z)|")
_SENTENCE_ENDS = tuple(".!?。！？")
_BLANK_LINES = re.compile(r"\n\s*\n")
# No header or sign-off is this long, and the parser's time grows with the square of a line.
_LONG_LINE = re.compile(r".{200,}")
_STAND_IN = re.compile("\0(\\d+)\0")
_QUOTED_LINE = re.compile(r"(?m)^>.*\n?")
_FORWARD = re.compile(
    r"(?im)\A(?:fwd?|wg|tr|rv|enc):|^.{0,20}(?:forwarded|weitergeleitete).{0,30}$"
)
# A message with fewer words, such as "see below", is about what follows it. That is likelier where
# what follows is not marked as quoted, as in a forward or the mail from a contact form.
_FEWEST_ABOVE_QUOTES, _FEWEST_ABOVE_MAIL = 4, 8
_MOST_SIGN_OFF_WORDS = 5


def cleaned(ticket: str) -> str:
    """A text that has none of those is given back as it is."""
    text = _without_markup(ticket.replace("\0", ""))
    return _newest_message(text) or text or ticket


def _without_markup(text: str) -> str:
    subject, body = _parted(text)
    if _CODE_FENCE in body or not _HTML.match(body):
        return text
    import html_text

    page = html_text.parse_html(f"<div>{_STRAY_BRACKET.sub('&lt;', body)}")
    for quote in page.xpath("//blockquote[not(ancestor::blockquote)]"):
        quoted = html_text.extract_text(quote)
        quote.clear(keep_tail=True)
        quote.text = f"> {quoted}"
    return subject + str(html_text.extract_text(page))


def _parted(text: str) -> tuple[str, str]:
    found = _SUBJECT.match(text)
    assert found is not None
    return found.group(), text[found.end() :]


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
    kept, is_in_thread = "", False
    for reply in replies:
        part = _without_signature(reply)
        below = part.partition(reply.headers)[2].strip() if reply.headers else ""
        if below.startswith(">"):
            answers = _QUOTED_LINE.sub("", below).strip()
            is_enough = len(words(restored(f"{kept} {answers}"))) >= _FEWEST_ABOVE_QUOTES
            part = answers if is_enough else part
        elif reply.headers and (is_in_thread or _is_mail_header(reply.headers)):
            said = _words_said(restored(kept))
            is_in_thread = said >= _FEWEST_ABOVE_MAIL and not _FORWARD.search(kept)
            part = "" if is_in_thread else part
        kept = f"{kept}\n\n{part}".strip()
    return restored(kept)


def _words_said(text: str) -> int:
    subject, body = _parted(text)
    return len(words(text if subject.strip().endswith(_SENTENCE_ENDS) else body))


def _is_mail_header(header: str) -> bool:
    """The parser also takes "From: London, To: Paris" for one, and "On Monday he wrote:"."""
    return "@" in header or header.startswith("--")


def _without_signature(reply: "EmailReply") -> str:
    """The parser takes all that follows "Thanks," for a signature. What reads as prose stays."""
    signature: str = reply.signatures
    sign_off, _, rest = signature.partition("\n")
    if _STAND_IN.search(sign_off) or len(words(sign_off)) > _MOST_SIGN_OFF_WORDS:
        return str(reply.content)
    for notice in reply.disclaimers:
        rest = rest.replace(notice, "")
    lines = [reply.content.removesuffix(signature).strip(), *filter(_is_prose, rest.split("\n"))]
    return "\n".join(lines).strip()


def _is_prose(line: str) -> bool:
    """Names, titles, addresses and numbers are short, or mostly capitals and digits."""
    parts = line.split()
    is_wordy = len(parts) > 2 and 2 * sum(part[0].islower() for part in parts) > len(parts)
    is_unspaced = len(words(line)) > 2 * len(parts) and line.endswith(_SENTENCE_ENDS)
    return is_wordy or is_unspaced or bool(_STAND_IN.search(line)) or line.startswith(">")
