"""Build a home feature from its folder."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.home import Home
from fullcount.core.shape import Shape
from fullcount.engine import examples
from fullcount.engine.declaration import Declaration, declared
from fullcount.engine.fast.store import FitStore
from fullcount.files.settings import listed
from fullcount.files.toml import Document, Table
from fullcount.kinds.home import expected, home_file, templates
from fullcount.kinds.home.abilities import BUILT_IN, DOMAINS
from fullcount.kinds.home.intents import DECLINED, GET_STATE, USUAL
from fullcount.kinds.home.logic import HomeLogic, HomeSpec, digest
from fullcount.kinds.intent import folder as intent_folder
from fullcount.kinds.intent.settings import IntentSettings

_AGENT = re.compile(r"conversation\.[a-z0-9_]+")


class Usual(Table):
    speaker: str | None = None
    thermostat: str | None = None
    list: str | None = None


class HomeSettings(IntentSettings):
    confirm: bool = True
    fallback_agent: str | None = None
    usual: Usual = Field(default_factory=Usual)


def declare(document: Document) -> Declaration:
    chosen, folder, notes = document.checked(HomeSettings), document.path.parent, list[str]()
    for key in chosen.model_fields_set & {"otherwise", "devices", "rooms", "kinds"}:
        raise document.error([([key], f'a home has no "{key}"; its things are in home.json')])
    if not templates.code_of(chosen.language) and chosen.language not in chosen.translators:
        hint = suggest(chosen.language or "", templates.languages())
        raise document.error([(["language"], f'no templates are in "{chosen.language}"{hint}')])
    snapshot, shape = home_file.read(folder / home_file.FILE), Shape(columns=chosen.columns)
    if not _AGENT.fullmatch(chosen.fallback_agent or "conversation.any"):
        problem = 'must be the id of an agent of Home Assistant, such as "conversation.ollama"'
        raise document.error([(["fallback_agent"], f'"fallback_agent" {problem}')])
    usual = _usual(document, chosen, snapshot.home, notes)
    learned = tuple(map(expected.whole, examples.read(folder, shape, notes)))
    if problems := [f"{c.where}: {p}" for c in learned if (p := _problem(c))]:
        raise InputError.listing(problems)
    is_own = [expected.label(case.expected) not in (*BUILT_IN, *DECLINED) for case in learned]
    own, encoders = None, tuple[str, ...]()
    if any(is_own) or chosen.intents:
        with document.blaming("encoder"):
            fits = FitStore(listed(chosen.encoder), folder)
        settings = chosen.model_copy(update={"otherwise": DECLINED[-1]})
        own = intent_folder.logic(document, settings, fits, _as_intents(learned, is_own))
        encoders = tuple(own.encoders)
    labels = dict.fromkeys([*BUILT_IN, *(own.spec.shape.labels if own else ()), *DECLINED])
    spec = HomeSpec(
        kind="home",
        shape=replace(shape, label_field="intent", labels=tuple(labels)),
        parts={
            "settings": chosen.behaviour(),
            "examples": _digest(learned),
            "home": digest(snapshot.home),
            "states": fingerprint(dict(snapshot.states)),
        },
        gate=chosen.gate.gate(),
        examples=learned,
        has_fast_stage=True,
        notes=tuple(notes),
        snapshot=snapshot,
        folder=folder,
        language=chosen.language,
        confirms=chosen.confirm,
        usual=usual,
        passes_on=bool(chosen.fallback_agent),
    )
    logic = HomeLogic(spec, own)
    found = declared(document, chosen, logic, encoders)
    return replace(found, set_home=logic.set_home, fallback_agent=chosen.fallback_agent)


def _usual(
    document: Document, chosen: HomeSettings, home: Home, notes: list[str]
) -> frozenset[str]:
    """One that home.json lacks is no error, as the live house may have it."""
    named = chosen.usual.model_dump(exclude_none=True)
    for key, id_ in named.items():
        alike = [thing.id for thing in home.things if thing.kind == USUAL[key]]
        if not id_.startswith(f"{USUAL[key]}."):
            problem = f"the usual {key} must be the id of a {USUAL[key]}{suggest(id_, alike)}"
            raise document.error([(["usual", key], problem)])
        if id_ not in alike:
            notes.append(f'{home_file.FILE} has no "{id_}", the usual {key}{suggest(id_, alike)}')
    return frozenset(named.values())


def _digest(learned: Sequence[Case]) -> str:
    """An example's room and earlier turns count, where any has them."""
    situations = [examples.situation({**case.meta, "lang": None}) for case in learned]
    plain = examples.digest(learned)
    return fingerprint([plain, situations]) if any(situations) else plain


def _problem(example: Case) -> str | None:
    if found := expected.problem(example.expected):
        return found
    for call in example.expected["calls"]:
        intent = call["intent"]
        if intent.startswith("Hass") and intent not in BUILT_IN:
            return f'unknown intent "{intent}"{suggest(intent, BUILT_IN)}'
        if intent in (*DOMAINS, GET_STATE) and not call["targets"]:
            return f'{intent} needs "targets"'
        for target in call["targets"]:
            if intent in DOMAINS and target.partition(".")[0] not in DOMAINS[intent]:
                return f'{intent} cannot act on "{target}"'
        for slot in call["slots"].keys() & {"area", "floor", "domain"} if intent in DOMAINS else ():
            if intent != "HassVacuumCleanArea":
                return f'"{slot}" is no value; list the things under "targets"'
    earlier = example.meta.get("earlier") or []
    if not isinstance(earlier, list) or not all(isinstance(turn, str) for turn in earlier):
        return '"earlier" must be a list of texts'
    return None


def _as_intents(learned: Sequence[Case], is_own: Sequence[bool]) -> list[Case]:
    """For the intent feature, every other example is one of its catch-all."""
    return [
        replace(case, expected={"intent": call["intent"], "params": call["slots"]})
        for case, own in zip(learned, is_own, strict=True)
        for call in (case.expected["calls"][:1] if own else [{"intent": DECLINED[-1], "slots": {}}])
    ]
