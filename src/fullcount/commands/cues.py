"""What a phrase in a pack's home.toml can stand for, whatever the language.

Every cue is a feature for a home's network, and is how one language learns from another.
"""

import functools

from fullcount.core.errors import suggest

_KEPT = 2_000
# What is to be done.
VERBS = frozenset({
    "on", "off", "open", "close", "lock", "unlock", "toggle", "start", "stop", "pause", "resume",
    "play", "next", "previous", "mute", "unmute", "dock", "clean", "mow", "press", "cancel",
})  # fmt: skip
DIRECTIONS = frozenset({"up", "down"})
ACTING = VERBS | DIRECTIONS | {"shut"}
# What is to be set, and the domain that has it. A word may stand for several.
ATTRIBUTES = {
    "volume": "media_player",
    "brightness": "light",
    "color": "light",
    "temperature": "climate",
    "speed": "fan",
    "position": "cover",
    "humidity": "humidifier",
}
UNITS = frozenset({"percent", "degrees", "kelvin"})
SCALES = frozenset({"celsius", "fahrenheit"})
# What a phrase under `kind:` may be a word for.
KINDS = frozenset({
    "light", "lamp", "fan", "switch", "plug", "cover", "blind", "curtain", "shade", "shutter",
    "awning", "window", "door", "gate", "lock", "valve", "sprinkler", "thermostat", "heating",
    "cooling", "humidifier", "player", "music", "video", "tv", "speaker", "vacuum", "mower",
    "robot", "scene", "button", "list", "sensor", "person", "alarm",
})  # fmt: skip
# Kinds that a verb can stand for by itself, and that are no domain of their own.
IMPLIED_KINDS = frozenset({"sprinkler", "awning", "cover"})
# Each is written with its value: "color:red", "level:100", "kind:light", "only:on" ("that are
# on"), "nth:2" (the second of those offered), "count:2" ("a couple of"). No pack has "listed",
# which an intent feature gives to the values of its own lists.
VALUES = frozenset({"color", "kelvin", "level", "mode", "listed"})
# In questions.toml: "day:1" and "week:1" from now, "hours:12-18" and "ordinal:3".
_OF_DAYS = {"day", "week", "hours", "ordinal", "weekday", "month"}
# The cues that take one of a few values. All but the first are for questions.toml.
CHOICES = {
    "kind": KINDS,
    "state": frozenset({
        "on", "off", "open", "closed", "locked", "unlocked", "secure", "running", "stopped", "done",
        "playing", "paused", "muted", "home", "away", "docked", "cleaning", "charging", "low",
        "heating", "cooling", "armed", "disarmed", "detected", "clear", "connected", "available",
        "unavailable",
    }),
    "measure": frozenset({
        "temperature", "humidity", "battery", "power", "energy", "air", "dust", "co2", "pressure",
        "wind", "uv", "voltage", "signal", "time", "brightness", "volume", "position", "speed",
        "title", "color", "motion", "moisture", "smoke", "gas",
    }),
    "sky": frozenset({"rain", "snow", "sun", "cloud", "storm", "fog"}),
    "about": frozenset({"weather", "calendar", "clock", "date"}),
}  # fmt: skip
_WITH_VALUE = {*VALUES, *CHOICES, *_OF_DAYS, "only", "nth", "count"}
# A question is read without the phrases of home.toml that have one of these.
NOT_IN_QUESTIONS = frozenset({
    "ask", "maybe", "weather", "clock", "date", "later", "complaint", "remaining", "unwanted",
    "share", "only", "said", *ATTRIBUTES,
})  # fmt: skip
EVERY_ONE = frozenset({"all", "everything", "everywhere"})
SCOPES = EVERY_ONE | frozenset({"any", "here", "it", "other", "only", "nth"})
TOPICS = frozenset({"timer", "clock", "date", "weather", "nevermind"})
# Words that stop any action, each with the reason that is given.
BARS = {
    "not": "negated",
    "if": "condition",
    "later": "schedule",
    "said": "statement",
    "retract": "correction",
    "or": "unclear",
}
# Words that add nothing. An "article" and "glue" (a preposition) lead to a name.
EMPTY = frozenset({"filler", "article", "glue", "polite"})
_OTHERS = {
    "verb": "the form that gives an order: 'turn', 'lock'",
    "put": "a verb that with no other action and no value turns a thing on",
    "lighting": "with only a place named, it is about the lights",
    "opener": "with 'filler': may stand before an order to open a door, as 'hey' may",
    "request": "with 'polite': asks the listener, as 'could you' does and 'we should' does not",
    "can": "with 'polite': a request only at the start of a question: Chinese '能'",
    "past": "also reports what the speaker did, so it opens a door only in a request: 'abrí'",
    "shut": "to close, or with a particle to lock or unlock: German 'schließen'",
    "turn": "with 'open', to turn up: German 'aufdrehen'",
    "unwanted": "before what is to go off, if nothing else is asked: 'I do not need'",
    "restore": "with 'up': counts only where no other action does, as in 'turn it back up'",
    "particle": "counts only where no other verb does: German 'ab'",
    "no": "with 'not': set off at the start, it only turns down the last reply",
    "heat": "with 'up temperature': also turns on what has no thermostat",
    "state": "may only describe a thing, as in 'door open'; so it opens nothing sensitive",
    "let": "with no more than a state, it means to leave a thing so: German 'lass'",
    "borrowed": "given to an action that is taken over from the command before",
    "prep": "also a preposition, as 'on' is",
    "to": "before a new value",
    "at": "before a value, but also before a time of day",
    "by": "before the size of a change",
    "bit": "a small change",
    "anymore": "straight after a verb that switches or opens, it is a negation: French 'plus'",
    "again": "the last change once more",
    "all": "every one",
    "everything": "every kind of thing",
    "everywhere": "the whole home",
    "here": "the speaker's room",
    "it": "the thing that was last spoken of",
    "other": "the one that was not",
    "and": "joins two commands or two targets",
    "afterwards": "with 'and': at the end of a text, it puts the command off",
    "minus": "with 'down': between 'all' and a name, it leaves that out",
    "so": "leads from a reason to a command",
    "except": "before what is left out",
    "instead": "with 'except': before a value or a whole order that is turned down",
    "contracted": "given by an intent feature to a word that has a verb run into it",
    "share": "with 'or': only some of several things, and nothing says which",
    "untouched": "after what is to stay as it is: 'alone'",
    "briefly": "with 'filler': for a short while",
    "leave": "before what is to stay as it is",
    "rest": "ends an exception that comes first",
    "ask": "makes a question",
    "howmany": "with 'ask': the answer is a number",
    "any": "in a question, about every one that fits",
    "celsius": "with 'degrees': names the scale",
    "fahrenheit": "with 'degrees': names the scale",
    "maybe": "makes a question, unless the request is polite",
    "is": "makes a statement, or a question if it comes first",
    "ensure": "makes a statement an order: 'make sure'",
    "remark": "opens a remark about the speaker or the world",
    "complaint": "a remark that implies the change beside it: 'too loud'",
    "remaining": "the time that is left on a timer",
    "named": "before a timer's name",
    "delay": "before the time to wait: 'in'",
    # The rest are for questions.toml.
    "which": "asks for more than a yes or a no",
    "where": "with 'which': the answer names rooms",
    "person": "about people: 'who', 'anyone'",
    "setting": "what a thing is set to, and not what it measures",
    "when": "about another time than now, or about a cause",
    "how": "asks for advice or an explanation, which no state gives",
    "now": "at this moment",
    "future": "what is to come",
    "most": "the highest, or the higher",
    "least": "the lowest, or the lower",
    "above": "before a number",
    "below": "before a number",
    "doubt": "turns a question round, so that a yes or a no may be taken either way",
    "advice": "asks what should be done, which a state's yes or no does not say",
    "need": "what is wanted: true of an item on a list, and of a state that a thing is not in",
    "left": "of a thing, the state that it was left in; of a person, that they went",
    "total": "in a sensor's name: it is for the whole home",
    "weekend": "Saturday and Sunday",
    "days": "after a number of days",
    "dayof": "after the number of a day of the month: 'th'",
    "monthly": "this month, or with 'next' the one after",
}
_PLAIN = {*VERBS, *DIRECTIONS, *ATTRIBUTES, *UNITS, *TOPICS, *BARS, *EMPTY, *_OTHERS}


def problem(cue: str) -> str | None:
    """What to say of a cue that does not exist; None for one that does."""
    name, colon, value = cue.partition(":")
    if name not in (known := _WITH_VALUE if colon else _PLAIN):
        return f'no cue is "{cue}" (commands/cues.py lists them){suggest(name, sorted(known))}'
    if colon and value not in (choices := CHOICES.get(name, {value})):
        more = '; or see "Adding a kind of device" in docs/architecture.md' * (name == "kind")
        return f'no {name} is "{value}". Use one of {", ".join(sorted(choices))}{more}'
    return None


@functools.lru_cache(_KEPT)
def value_of(cues: frozenset[str], name: str) -> str | None:
    return next((cue[len(name) + 1 :] for cue in sorted(cues) if cue.startswith(f"{name}:")), None)


@functools.lru_cache(_KEPT)
def of_sort(cues: frozenset[str], names: frozenset[str]) -> frozenset[str]:
    """Those of the cues that have one of the names, with a value or without."""
    return frozenset(cue for cue in cues if cue.partition(":")[0] in names)


@functools.lru_cache(_KEPT)
def has_value(cues: frozenset[str]) -> bool:
    return any(":" in cue for cue in of_sort(cues, VALUES))
