"""Build an intent feature from its folder."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from fullcount.core.case import Case
from fullcount.core.device import Device
from fullcount.core.errors import InputError, suggest
from fullcount.core.fingerprint import fingerprint
from fullcount.engine import examples, scores
from fullcount.engine.declaration import Declaration, declared
from fullcount.engine.fast.store import FitStore
from fullcount.files.cases import is_slip
from fullcount.files.settings import listed
from fullcount.files.toml import Document, Keys
from fullcount.kinds.intent.catalog import Catalog, Intent, Param, unknown_type
from fullcount.kinds.intent.logic import IntentLogic, Options
from fullcount.kinds.intent.settings import IntentSettings, IntentTable
from fullcount.kinds.intent.spec import SHAPE, IntentSpec


def declare(document: Document) -> Declaration:
    chosen = document.checked(IntentSettings)
    with document.blaming("encoder"):
        fits = FitStore(listed(chosen.encoder), document.path.parent)
    made = logic(document, chosen, fits)
    return replace(declared(document, chosen, made, made.encoders), home=made)


def logic(
    document: Document, chosen: IntentSettings, fits: FitStore, given: Sequence[Case] | None = None
) -> IntentLogic:
    """It learns from the `given` examples, or else from the folder's."""
    if problems := list(_problems(chosen)):
        raise document.error(problems)
    with document.blaming("devices"):
        catalog = _catalog(chosen)
    folder, notes = document.path.parent, list[str]()
    own = (name for intent in catalog.intents for name in catalog.params_of(intent))
    params = [*catalog.param_types, *own]
    shape = replace(SHAPE, columns=chosen.columns, params=tuple(dict.fromkeys(params)))
    read = examples.read(folder, shape, notes) if given is None else tuple(given)
    learned = _spelt_as_declared(read, catalog, notes)
    if problems := list(_slips(catalog, {case.expected["intent"] for case in learned})):
        raise document.error(problems)
    names = {*catalog.intents, *(case.expected["intent"] for case in learned)} - {catalog.otherwise}
    if not names:
        raise InputError(f"{folder}: there is nothing to learn from; add lines to examples.jsonl")
    code: list[str] = []
    scored = scores.read(document, chosen.score, partial(_check_path, params, learned), code)
    parts = {"settings": chosen.behaviour(), "examples": examples.digest(learned)}
    base = IntentSpec(
        kind="intent",
        shape=shape,
        parts=parts | ({"code": fingerprint(code)} if code else {}),
        scored=scored,
        gate=chosen.gate.gate(),
        examples=learned,
        notes=tuple(notes),
    )
    # Where a translator stands in front, the examples are in English.
    written_in = None if chosen.language in chosen.translators else chosen.language
    options = Options(chosen.precision, chosen.attempts, chosen.json_mode == "schema", written_in)
    return IntentLogic(catalog, base, options, fits)


def _check_path(declared: list[str], learned: tuple[Case, ...], path: str) -> None:
    names = {*declared, *(name for case in learned for name in case.expected.get("params") or ())}
    known = sorted(f"params.{name}" for name in names)
    if path not in known:
        raise InputError(f'the answer has no param "{path}" to score{suggest(path, known)}')


def _catalog(chosen: IntentSettings) -> Catalog:
    intents = {}
    for name, entry in chosen.intents.items():
        table = IntentTable(description=entry) if isinstance(entry, str) else entry
        params = None
        if isinstance(table.params, dict):
            params = {key: Param(listed(types)) for key, types in table.params.items()}
        elif table.params is not None:
            params = dict.fromkeys(table.params, Param(()))
        intents[name] = Intent(
            table.description,
            params,
            sensitive=table.sensitive,
            action=table.action,
            kinds=None if table.kinds is None else tuple(table.kinds),
            is_marked=table.sensitive or bool(table.action),
        )
    return Catalog(
        intents=intents,
        otherwise=chosen.otherwise,
        param_types={name: listed(types) for name, types in chosen.params.items()},
        rooms=chosen.rooms,
        kinds=chosen.kinds,
        lists=chosen.lists,
    ).with_devices(Device(n, d.kind, d.room, tuple(d.synonyms)) for n, d in chosen.devices.items())


def _problems(chosen: IntentSettings) -> Iterator[tuple[Keys, str]]:
    typed = [(["params", name], types) for name, types in chosen.params.items()]
    for name, table in chosen.intents.items():
        if isinstance(table, IntentTable):
            own = table.params if isinstance(table.params, dict) else {}
            typed += [(["intents", name, key], types) for key, types in own.items()]
            yield from _intent_problems(chosen, name, table)
    for keys, types in typed:
        for kind in listed(types):
            if problem := unknown_type(kind, chosen.lists):
                yield keys, problem
    for name, device in chosen.devices.items():
        for word, value, known in (
            ("room", device.room, chosen.rooms),
            ("kind", device.kind, chosen.kinds),
        ):
            if value and known and value not in known:
                yield ["devices", name], f'[{word}s] has no "{value}"{suggest(value, known)}'


def _intent_problems(
    chosen: IntentSettings, name: str, table: IntentTable
) -> Iterator[tuple[Keys, str]]:
    if table.sensitive and not chosen.otherwise:
        yield ["intents", name, "sensitive"], "a sensitive intent needs `otherwise` to refuse with"
    for kind in table.kinds or ():
        if chosen.kinds and kind not in chosen.kinds:
            problem = f'[kinds] has no "{kind}"{suggest(kind, chosen.kinds)}'
            yield ["intents", name, "kinds"], problem


def _slips(catalog: Catalog, labels: set[str]) -> Iterator[tuple[Keys, str]]:
    """A declared name with no example, one letter from a label that has them."""
    named = [(["intents", name], name) for name in catalog.intents]
    undeclared = sorted(labels - {*catalog.intents, catalog.otherwise})
    for keys, name in [*named, (["otherwise"], catalog.otherwise or "")]:
        meant = next((label for label in undeclared if is_slip(name, label)), None)
        if meant and name not in labels:
            yield keys, f'no example is "{name}"; did you mean "{meant}"?'


def _spelt_as_declared(
    learned: tuple[Case, ...], catalog: Catalog, notes: list[str]
) -> tuple[Case, ...]:
    """Examples may add intents, so a likely slip gets a note rather than an error."""
    named = [*catalog.intents, *filter(None, [catalog.otherwise])]
    spelling = {name.casefold(): name for name in named}
    firsts = {case.expected["intent"]: case for case in reversed(learned)}
    counts = Counter(case.expected["intent"] for case in learned)
    for label, case in firsts.items():
        others = named + [name for name, n in counts.items() if counts[label] == 1 and n > 2]
        meant = next((name for name in others if is_slip(label, name)), None)
        if meant and label.casefold() not in spelling:
            notes.append(f'{case.where}: "{label}" is a new intent; did you mean "{meant}"?')
    return tuple(
        replace(case, expected={**case.expected, "intent": spelling.get(label.casefold(), label)})
        for case in learned
        for label in [case.expected["intent"]]
    )
