"""Why an action is not taken. docs/intents.md lists the reasons for users."""

from dataclasses import dataclass

_EXPLAINED = {
    "negated": "the text says not to",
    "question": "the text asks about it",
    "statement": "the text only talks about it",
    "correction": "the text takes something back",
    "condition": "it depends on a condition",
    "schedule": "it is for another time, or for a length of time",
    "exception": "it has an exception",
    "unknown": "no such thing or place is known",
    "ambiguous": "more than one thing is meant by that",
    "unsuitable": "it cannot be done to that",
    "unused": "no param takes that",
    "unclear": "some words are not understood",
    "unsure": "not certain enough",
    "language": "no pack or translator reads this language",
}
REASONS = tuple(_EXPLAINED)
_OF_MOOD = {"unwanted": "negated", "report": "statement"}


@dataclass(frozen=True)
class Refusal:
    # One of REASONS.
    reason: str
    # The words that caused it, as they were said.
    words: str
    # True where those words may well be harmless, so that a language model can be asked.
    is_doubtful: bool = False

    @classmethod
    def of_mood(cls, mood: str, words: str) -> "Refusal":
        return cls(_OF_MOOD.get(mood, mood), words)

    def explained(self, intent: str) -> str:
        return f'refused {intent}: {_EXPLAINED[self.reason]} ("{self.words}")'
