"""How a language words a watcher's rules: the keys of a pack's rules.toml."""

from typing import Literal

from fullcount.language.data import NEVER, Pattern, Table

Comparison = Literal[">", ">=", "<", "<="]


class Claims(Table, frozen=True, kw_only=True):
    """Sentences for an entailment model. `{}` stands for a part of the rule."""

    act: str
    topic: str
    exception: str
    # Like `act`, but of anyone other than the speaker.
    others_act: str = ""
    # A text in place of a short answer: the question, and then that answer.
    answer: str = ""


class RuleWording(Table, frozen=True, kw_only=True):
    # Who wrote the file, and from what.
    source: str
    # Finds letters or words that show a text to be in this language. English is the default.
    telltale: Pattern = NEVER
    claims: Claims
    # Things that anyone might say in a talk. What a text shares with these tells nothing of it.
    small_talk: list[str] = []

    # Where the trigger ends, and each exception after it.
    breaks: Pattern = NEVER
    # The words that only ask to be told: "alert me when".
    asking: Pattern = NEVER
    # "Don't let me" and "stop me from", and the words that replace each in the trigger.
    prevent: Pattern = NEVER
    speaker: str
    prevent_doing: Pattern = NEVER
    speaker_doing: str = ""
    # A trigger that only points back to the part before it: "I do", in "Warn me if I do".
    referring: Pattern = NEVER
    # A trigger that opens with this is an act. One that `topic` finds words in is a topic.
    person: Pattern = NEVER
    topic: Pattern = NEVER
    # An act that opens with this is the user's own.
    first_person: Pattern = NEVER
    # Whether a clause may leave out its subject, so that what is no topic is the speaker's act.
    drops_subject: bool = False
    # The words that mark an exception, and those between one exception and the next.
    excusing: Pattern = NEVER
    alternatives: Pattern = NEVER
    # "But only if", and the words that join such a condition to the trigger.
    narrowing: Pattern = NEVER
    narrowing_joint: str = ","
    # The words between an act and a last act that it must lack: "without". After words that
    # `relaying` finds, they are part of what is said: "I tell them to ship without testing".
    lacking: Pattern = NEVER
    relaying: Pattern = NEVER
    # A part that only says when not to alert.
    forbidding: Pattern = NEVER
    # The words that add another trigger: "also when". And those that open a detail: "such as".
    adding: Pattern = NEVER
    detailing: Pattern = NEVER
    # What stands around the words of a rule that is about saying just those: "I say the word".
    # Words that follow `naming` need no quotation marks.
    saying: Pattern = NEVER
    naming: Pattern = NEVER

    # What makes the amount after it, or before it, a limit; by the comparison that it stands for.
    before_limit: dict[Comparison, Pattern] = {}
    after_limit: dict[Comparison, Pattern] = {}
    # Those of `before_limit` that are one only with a known unit: "hand over two keys" has none.
    loose_limit: Pattern = NEVER
    # What follows the first number of a range.
    range_joint: Pattern = NEVER
    # What multiplies a number that it follows, and the ways to write each unit, by its name.
    scales: dict[str, int] = {}
    units: dict[str, Pattern] = {}

    # The recogniser takes this for what was just said, and goes on in its script and punctuation.
    recogniser_opening: str = ""
    # For transcripts: a full stop that ends no sentence, and an ending that needs more words.
    abbreviation: Pattern = NEVER
    open_end: Pattern = NEVER
