"""Sentences drawn at random from each language's templates: is any lost that hassil gets?"""

import random
import re

import home_assistant_intents
import home_upstream
from hassil import Alternative, Group, ListReference, RangeSlotList, RuleReference, TextSlotList
from hassil.expression import Permutation
from home_peers import Peers
from measuring import keep

from fullcount.core.context import Context
from fullcount.kinds.home import effects, expected, home_file
from fullcount.kinds.home.abilities import DOMAINS

DRAWS = 150
_WORDS = ("Zorba", "Quilo", "Vexum", "Jopra", "Kwint", "Bruxa", "Glimo", "Traku", "Fyrno", "Wumba")


def _home():
    domains = sorted({domain for some in DOMAINS.values() for domain in some} | {"sensor"})
    names = (f"{a}{b.lower()}" for a in _WORDS[2:] for b in _WORDS)
    kinds = [(d, None) for d in domains] + [("cover", c) for c in ("blind", "curtain", "window")]
    entities = [
        {"id": f"{domain}.n{at}", "name": next(names), "area": "room", "device_class": narrower}
        | {"state": "playing" if domain == "media_player" else None}
        for at, (domain, narrower) in enumerate(kinds)
    ]
    return {
        "floors": [{"id": "floor", "name": _WORDS[0]}],
        "areas": [{"id": "room", "name": _WORDS[1], "floor": "floor"}],
        "entities": entities,
    }


def _drawn(part, intents, block, names, chance):
    def draw(inner):
        return _drawn(inner, intents, block, names, chance)

    if isinstance(part, Alternative):
        return draw(chance.choice(part.items))
    if isinstance(part, Group):
        return (" " if isinstance(part, Permutation) else "").join(map(draw, part.items))
    if isinstance(part, RuleReference):
        return draw({**intents.expansion_rules, **block.expansion_rules}[part.rule_name].expression)
    if not isinstance(part, ListReference):
        return part.text
    values = {**intents.slot_lists, **block.slot_lists}.get(part.list_name)
    if isinstance(values, TextSlotList):
        return draw(chance.choice(values.values).text_in)
    if isinstance(values, RangeSlotList):
        return str(chance.choice(range(values.start, values.stop + 1, values.step)))
    return names.get(part.list_name, "plumbo")


def lost(code, draws=DRAWS):
    """How many sentences hassil understands, and those of them that fullcount reads otherwise."""
    home, chance = _home(), random.Random(0)
    snapshot, feature = home_file.parse(home), home_upstream.feature_for(code, home)
    peers, context = Peers(snapshot.home, code), Context(area="room", home=snapshot)
    blocks = [block for intent in peers.intents.intents.values() for block in intent.data]
    understood, differing = 0, []
    for block in chance.choices(blocks, k=draws) if blocks else ():
        domains = block.requires_context.get("domain") or "light"
        things = [thing for thing in snapshot.home.things if thing.kind in domains]
        names = {"area": _WORDS[1], "floor": _WORDS[0], "name": things[0].name if things else "x"}
        template = chance.choice(block.sentences).expression
        text = re.sub(r"\s+", " ", _drawn(template, peers.intents, block, names, chance)).strip()
        wanted = peers.calls(peers.hassil(text, _WORDS[1]), context)
        # A made-up word is no command for later, and the old shopping list is a to-do list.
        if wanted and not re.search("conversation_command|ShoppingList", str(wanted)):
            understood, outcome = understood + 1, feature(text, area="room")
            if any(
                effects.difference(wanted, expected.spelt_out(outcome.output)["calls"], snapshot)
            ):
                differing.append((text, wanted, outcome))
    return understood, differing


def report(*codes):
    codes, total, right = codes or home_assistant_intents.get_languages(), 0, 0
    for understood, differing in map(lost, codes):
        total, right = total + understood, right + understood - len(differing)
    keep("templates", {"languages": len(codes), "total": total, "right": right})
