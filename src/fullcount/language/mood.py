"""Tell a request from a text that only talks about one, by its function words.

An encoder puts "unlock it", "never unlock it" and "I unlocked it" close together. Grammar keeps
them apart, whatever the verb.
"""

from collections.abc import Sequence
from typing import Literal

from fullcount.language.data import NEVER, Pattern, Table

Mood = Literal["plain", "negated", "unwanted", "question", "report"]
MARKED: tuple[Mood, ...] = ("negated", "unwanted", "question", "report")
# Those that say that a thing is not to be done.
REFUSING: tuple[Mood, ...] = ("negated", "unwanted")


class Moods(Table, frozen=True, kw_only=True):
    # Words that would be other words without their apostrophe.
    spelt_out: dict[str, str] = {}
    # Words that open a request without saying anything.
    lead_in: Pattern = NEVER
    # Polite forms that look like a question or a negation, and the word that stands in for one.
    asking: Pattern = NEVER
    listener: str = ""
    negated: Pattern = NEVER
    unwanted: Pattern = NEVER
    question: Pattern = NEVER
    indirect_question: Pattern = NEVER
    report: Pattern = NEVER
    # What follows this is the request; what comes before only gives its reason.
    turn: Pattern = NEVER

    def of(self, words: Sequence[str]) -> Mood:
        text = " ".join(self.spelt_out.get(word, word) for word in words).replace("'", "")
        text = text[self.lead_in_length(text) :]
        is_polite = self.asking.search(text)
        if self.negated.search(self.asking.sub(self.listener, text)):
            return "negated"
        if self.unwanted.match(text) and not (is_polite or self.turn.search(text)):
            return "unwanted"
        if asked := self.asking.match(text):
            return "question" if self.indirect_question.search(text, asked.end()) else "plain"
        if is_polite:
            return "plain"
        if self.question.match(text) or self.indirect_question.search(text):
            return "question"
        return "report" if self.report.search(text) and not self.turn.search(text) else "plain"

    def bare(self, word: str) -> str:
        """Without its apostrophe, which recognisers drop, unless that makes it another word."""
        return word if word in self.spelt_out else word.replace("'", "")

    def lead_in_length(self, text: str) -> int:
        """In characters."""
        found = self.lead_in.match(text)
        return found.end() if found else 0
