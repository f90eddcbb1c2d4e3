"""Put the answers to a text's clauses together, so that no command is lost in silence."""

from collections.abc import Sequence
from typing import Any

from fullcount.kinds.intent import params
from fullcount.kinds.intent.catalog import Catalog
from fullcount.kinds.intent.clauses import Clause
from fullcount.kinds.intent.guess import Guesser
from fullcount.kinds.intent.utterance import Reader, Utterance, named_things

Output = dict[str, Any]


def are_several(
    whole: Utterance, parts: Sequence[Clause], guesser: Guesser, catalog: Catalog
) -> bool:
    """With no device or room to go by, "roll a die and tell me the result" looks like two."""
    if named_things(whole.mentions) or not guesser.guess(whole).sure:
        return True
    guesses = [guesser.guess(part.utterance) for part in parts]
    return all(guess.sure and guess.intent != catalog.otherwise for guess in guesses)


def output(reader: Reader, parts: Sequence[Clause], answers: Sequence[Output]) -> Output | None:
    """`answers` are for the parts that are not bare. None if it is one command after all.

    A part that was not understood is listed too, after the rest.
    """
    catalog, given = reader.catalog, iter(answers)
    outputs = [None if part.is_bare else next(given) for part in parts]
    commands: list[Output] = []
    for at, part in enumerate(parts):
        # A part that only names things shares the command before it, or else the one after.
        nearest = next(filter(None, [*outputs[at::-1], *outputs[at:]]))
        command = _for_other_things(reader, nearest, part.utterance) if part.is_bare else nearest
        if not any(command.items() <= earlier.items() for earlier in commands):
            commands.append({**command, "text": part.utterance.text})
    # A remark before a comma is no command: "it is dark in the hall, switch the lamp on".
    all_act = all(catalog.intents[command["intent"]].action for command in commands)
    if not all_act and not all(part.is_joined for part in parts):
        return None
    commands.sort(key=lambda command: command["intent"] == catalog.otherwise)
    first = {key: commands[0][key] for key in ("intent", "params")}
    return {**first, "commands": commands} if len(commands) > 1 else first


def _for_other_things(reader: Reader, command: Output, things: Utterance) -> Output:
    typed = reader.catalog.params_of(command["intent"])
    shared = {
        name: value
        for name, value in command["params"].items()
        if name in typed and typed[name].types[0] not in ("room", "device")
    }
    stated = {**shared, **params.said(reader, things, typed)}
    return {"intent": command["intent"], "params": params.completed(reader, typed, stated)}
