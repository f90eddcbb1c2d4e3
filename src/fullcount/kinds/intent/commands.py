"""What a clause comes to, and how a text's clauses make up the output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fullcount.commands.refusal import Refusal
from fullcount.commands.target import Target
from fullcount.kinds.intent.scopes import Scoped

Output = dict[str, Any]
# The intent of a refusal, in a feature that names no catch-all.
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Command:
    intent: str
    params: Mapping[str, Any] = field(default_factory=dict)
    # What was said of its target, and what that came to.
    said_target: Target = field(default_factory=Target)
    target: Scoped | None = None
    change: Mapping[str, Any] = field(default_factory=dict)
    replaces: Mapping[str, Any] = field(default_factory=dict)
    # Where this is set, `intent` is what the text was taken to be about, and is not to be done.
    refusal: Refusal | None = None
    # The clause that gave it, where a text has several.
    text: str = ""

    def overrules(self, earlier: "Command", *, is_joined: bool) -> bool:
        """Whether it gives the same thing another value.

        With no target, such as a timer, it is a second thing only if a conjunction joins it on.
        """
        is_same = (self.intent, self.target) == (earlier.intent, earlier.target)
        is_second = self.target is None and is_joined
        return is_same and not is_second and self.params != earlier.params

    def output(self, otherwise: str | None) -> Output:
        """A refused intent is named only under `declined`, where no program takes it for one."""
        if self.refusal:
            reason, words = self.refusal.reason, self.refusal.words
            declined = {"reason": reason, "words": words, "intent": self.intent}
            return {"intent": otherwise or UNKNOWN, "params": {}, "declined": declined}
        output: Output = {"intent": self.intent, "params": dict(self.params)}
        if self.target:
            things = [thing.id for thing in self.target.things]
            output["target"] = {"scope": self.target.scope, "things": things}
        extras = {"change": self.change, "replaces": self.replaces}
        return output | {key: dict(value) for key, value in extras.items() if value}


def output(commands: Sequence[Command], otherwise: str | None) -> Output:
    """The first command leads. A part that is none of the feature's intents is listed last."""
    distinct: list[Output] = []
    for command in commands:
        one = command.output(otherwise)
        if not any(one | {"text": earlier["text"]} == earlier for earlier in distinct):
            distinct.append(one | {"text": command.text})
    distinct.sort(key=lambda one: one["intent"] == otherwise)
    first = {key: value for key, value in distinct[0].items() if key != "text"}
    return first | {"commands": distinct} if len(distinct) > 1 else first
