"""Words: how a text is cut into them and compared with another."""

import re
import unicodedata
from typing import NamedTuple

# Scripts that are written without spaces, where each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0e4e])"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:[.,:]\d+)*|{_LETTER}+(?:['\u2019]{_LETTER}+)*|[%\u00b0&]")
# Most commands are no more than this, and need not be cut into words to be compared.
_BARE_SENTENCE = re.compile(r"((?:[a-z]++|[0-9]++)(?: [a-z]++| [0-9]++)*)[.?!]*")
_LATIN_LETTER = re.compile(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?(\w\w?)(?: WITH .*)?")
# A greeting is too short to be a subject, and so is a first sentence of a few words.
_SUBJECT = re.compile(r"(?s).{12,200}?(?=\n|(?<=.{60}[.!?])\s|(?<=[。！？]))|.{0,200}")
_CONTROL = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Word(NamedTuple):
    """A folded word and where it stands in the text."""

    text: str
    start: int
    end: int


def fold(text: str) -> str:
    """`text` without differences of letter case, width or kind of apostrophe."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def unaccented(word: str) -> str:
    """A folded word with its Latin letters plain: "bjørn" is "bjorn". Other scripts stay."""
    return word if word.isascii() else "".join(map(_plain_letter, word))


def _plain_letter(letter: str) -> str:
    # By its name, since letters such as "ø" and "ł" do not decompose.
    base = _LATIN_LETTER.fullmatch(unicodedata.name(letter, ""))
    return base.group(1).lower() if base else letter


def words(text: str) -> list[Word]:
    return [Word(fold(match.group()), *match.span()) for match in _WORD.finditer(text)]


def plain(text: str) -> str:
    """What is left of `text` without letter case, punctuation and extra spaces."""
    if bare := _BARE_SENTENCE.fullmatch(folded := fold(text)):
        return bare[1]
    return " ".join(_WORD.findall(folded)).replace("'", "")


def identity(text: str) -> str:
    """What two texts share if they count as the same one. A text without words is itself."""
    return plain(text) or text


def spoken(name: str) -> str:
    """A label as words: PlayMusic and play_music are both "play music"."""
    return " ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)).strip().lower() or name


def subject(text: str) -> str:
    """What a text opens with: its first line or sentence, of 200 characters at most."""
    found = _SUBJECT.match(text)
    assert found is not None
    return found.group()


def visible(text: str, kept: str = "") -> str:
    """`text` with line ends and other control characters spelt out, but for those in `kept`."""
    return _CONTROL.sub(lambda c: c[0] if c[0] in kept else ascii(c[0])[1:-1], text)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def well_formed(text: str) -> str:
    """`text` with lone surrogates replaced, which no tokenizer or UTF-8 file accepts."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
