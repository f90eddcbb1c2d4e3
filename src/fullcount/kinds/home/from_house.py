"""The files of a new feature, for a house that was read from Home Assistant."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from fullcount.core.errors import InputError
from fullcount.core.home import Home
from fullcount.core.text import plain
from fullcount.kinds.home import home_file
from fullcount.kinds.home.intents import GET_STATE, OFF, ON, SWITCHED
from fullcount.models.home_assistant import House

# Enough to show each kind of command, and few enough to read through.
_MOST_OF_A_DOMAIN = 5
_COMMANDS = {
    **dict.fromkeys(SWITCHED, (("turn on the {}", ON), ("switch the {} off", OFF))),
    **dict.fromkeys(("cover", "valve"), (("open the {}", ON), ("close the {}", OFF))),
    **dict.fromkeys(("scene", "script"), (("activate {}", ON),)),
    "lock": (("lock the {}", ON), ("is the {} locked", GET_STATE)),
    "vacuum": (("start the {}", "HassVacuumStart"),),
}


def files(house: House, starter: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    written = house.snapshot()
    home = home_file.parse(written).home
    if not home.things:
        raise InputError(
            "Home Assistant exposes no entity to Assist; choose some under "
            "Settings > Voice assistants > Expose"
        )
    if homeless := sum(not thing.area for thing in home.things):
        notes.append(
            f"{homeless} of {len(home.things)} entities have no area, so no room finds them"
        )
    cases = ({"id": str(n), "lang": "en", **case} for n, case in enumerate(_cases(home), 1))
    return {
        "feature.toml": starter["feature.toml"],
        home_file.FILE: json.dumps(written, ensure_ascii=False, indent=1) + "\n",
        "cases.jsonl": "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases),
    }


def _cases(home: Home) -> Iterator[dict[str, Any]]:
    """Their answers come from the home alone, never from the feature that they will judge."""
    namesakes = Counter(plain(n) for t in home.things for n in {t.name, *t.aliases})
    used = Counter[str | None]()
    for thing in home.things:
        if namesakes[plain(thing.name)] == 1 and used[thing.kind] < _MOST_OF_A_DOMAIN:
            used[thing.kind] += 1
            for wording, intent in _COMMANDS.get(thing.kind or "", ()):
                yield _case(wording.format(thing.name), intent, [thing.id])
    for area in home.areas:
        if lights := [t.id for t in home.things if (t.kind, t.area) == ("light", area.id)]:
            yield _case(f"turn off all the lights in the {area.name}", OFF, lights)
            yield {**_case("lights on in here", ON, lights), "area": area.id}
    for text in ("don't turn on the lights", "I turned the lights off yesterday"):
        yield {"text": text, "expected": {"calls": [], "declined": "not_a_command"}}


def _case(text: str, intent: str, targets: list[str]) -> dict[str, Any]:
    return {"text": text, "expected": {"calls": [{"intent": intent, "targets": targets}]}}
