"""Build a home feature from its folder."""

from collections.abc import Sequence
from dataclasses import replace

from fullcount.core.case import Case
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.core.shape import Shape
from fullcount.engine import examples
from fullcount.engine.declaration import Declaration, declared
from fullcount.engine.fast.store import FitStore
from fullcount.files.settings import listed
from fullcount.files.toml import Document
from fullcount.kinds.home import expected, home_file, templates
from fullcount.kinds.home.abilities import BUILT_IN, DOMAINS
from fullcount.kinds.home.intents import DECLINED, GET_STATE
from fullcount.kinds.home.logic import HomeLogic, HomeSpec, digest
from fullcount.kinds.intent import folder as intent_folder
from fullcount.kinds.intent.settings import IntentSettings


class HomeSettings(IntentSettings):
    confirm: bool = True


def declare(document: Document) -> Declaration:
    chosen, folder, notes = document.checked(HomeSettings), document.path.parent, list[str]()
    for key in chosen.model_fields_set & {"otherwise", "devices", "rooms", "kinds"}:
        raise document.error([([key], f'a home has no "{key}"; its things are in home.json')])
    if not templates.code_of(chosen.language) and chosen.language not in chosen.translators:
        hint = suggest(chosen.language or "", templates.languages())
        raise document.error([(["language"], f'no templates are in "{chosen.language}"{hint}')])
    snapshot, shape = home_file.read(folder / home_file.FILE), Shape(columns=chosen.columns)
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
            "states": fingerprint([list(state) for state in snapshot.states.values()]),
        },
        gate=chosen.gate.gate(),
        examples=learned,
        has_fast_stage=True,
        notes=tuple(notes),
        snapshot=snapshot,
        folder=folder,
        language=chosen.language,
        confirms=chosen.confirm,
    )
    logic = HomeLogic(spec, own)
    return replace(declared(document, chosen, logic, encoders), set_home=logic.set_home)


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
