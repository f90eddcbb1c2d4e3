"""Build a structured feature from its folder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fullcount.core.case import Case
from fullcount.core.equality import Comparison, exact
from fullcount.core.errors import InputError, RejectedError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.spec import Spec
from fullcount.engine import examples, imports, schemas, scores, tools
from fullcount.engine.declaration import Declaration, declared
from fullcount.engine.fast.store import FitStore
from fullcount.engine.sources import source_fingerprint
from fullcount.files import rows
from fullcount.files.settings import listed
from fullcount.files.toml import Document
from fullcount.kinds.structured import forms
from fullcount.kinds.structured.forms import Form
from fullcount.kinds.structured.logic import StructuredLogic
from fullcount.kinds.structured.settings import StructuredSettings, ToolTable, WithTools


def declare(document: Document) -> Declaration:
    chosen, code = document.checked(StructuredSettings), list[str]()
    with document.blaming("schema"):
        schema = _schema(chosen.shape, document.path.parent, code)
        form = forms.form_of(schema, chosen.instructions, chosen.fallback)
    return of_form(document, chosen, form, code)


def of_form(
    document: Document,
    chosen: WithTools,
    form: Form,
    code: list[str],
    scored_by_default: Sequence[str] = (),
    make_logic: Callable[[Form, Spec, FitStore], StructuredLogic] = StructuredLogic,
) -> Declaration:
    """`code` holds fingerprints of the user's code that the form came from."""
    folder, notes = document.path.parent, list[str]()
    with document.blaming("encoder"):
        fits = FitStore(listed(chosen.encoder), folder)
    allowed = []
    for name, table in chosen.tools.items():
        with document.blaming("tools", name):
            allowed.append(tool(name, table, folder, code))
    with document.blaming("tools"):
        form = forms.equipped(form, chosen, allowed)
    scored: dict[str, Comparison] = dict.fromkeys(() if chosen.score else scored_by_default, exact)
    scored |= scores.read(document, chosen.score, partial(forms.check_path, form), code)
    shape = forms.shape_of(form, scored, chosen.columns)
    learned = examples.read(folder, shape, notes)
    if problems := [problem for case in learned if (problem := _problem(case, form))]:
        raise InputError.listing(problems)
    calls = [case.meta.get("tool_calls") for case in learned]
    base = Spec(
        kind=chosen.kind.lower(),
        shape=shape,
        parts={
            "settings": chosen.behaviour(),
            "examples": fingerprint([examples.digest(learned), calls]),
            **({"code": fingerprint(code)} if code else {}),
        },
        gate=chosen.gate.gate(),
        scored=scored,
        examples=learned,
        notes=tuple(notes),
    )
    logic = make_logic(form, base, fits)
    return replace(
        declared(document, chosen, logic, fits.names),
        needs_model=not logic.works_alone,
        tool_timeout_s=chosen.tool_timeout_s,
    )


def tool(name: str, table: ToolTable, folder: Path, code: list[str]) -> tools.Tool:
    """`code` gains a fingerprint of what the tool runs or reads."""
    if table.function and not table.data and not table.parameters:
        function = imports.find(table.function, folder)
        if not callable(function):
            raise InputError(f"{table.function} is not a function")
        code.append(source_fingerprint(function))
        return tools.from_function(function, name, table.description)
    if table.function or not table.data or not table.parameters:
        raise InputError(f'the tool {name} needs either "function", or "data" and "parameters"')
    records = rows.json_document(folder / table.data)
    if not isinstance(records, dict):
        raise InputError(f"{folder / table.data}: must be an object from each key to its record")
    code.append(fingerprint(records))
    return tools.lookup(name, records, table.parameters, table.description)


def _schema(given: str | dict[str, Any], folder: Path, code: list[str]) -> Any:
    if isinstance(given, dict):
        return given
    if ":" not in given:
        return rows.json_document(folder / given)
    model = imports.find(given, folder)
    code.append(source_fingerprint(model))
    return model


def _problem(case: Case, form: Form) -> str | None:
    for name, value in case.expected.items():
        allowed = schemas.options(form.schema.get("properties", {}).get(name))
        if allowed and not any(exact(value, option) for option in allowed):
            return f'{case.where}: "{name}" cannot be {value!r}'
    calls = case.meta.get("tool_calls", [])
    for call in calls if isinstance(calls, list) else [None]:
        if not isinstance(call, dict) or call.keys() != {"tool", "arguments", "result"}:
            return (
                f'{case.where}: "tool_calls" is a list of objects '
                'with "tool", "arguments" and "result"'
            )
        try:
            form.policy.tools.check({key: call[key] for key in ("tool", "arguments")})
        except RejectedError as error:
            return f"{case.where}: {error}"
    return None
