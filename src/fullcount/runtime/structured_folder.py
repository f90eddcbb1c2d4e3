"""Build a triage or structured feature from its folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fullcount.core.case import Case
from fullcount.core.equality import exact
from fullcount.core.errors import InputError
from fullcount.core.fingerprint import fingerprint
from fullcount.core.spec import Comparison, Shape, Spec
from fullcount.features import forms, schemas, tools, triage
from fullcount.features.fast.source import Workshop
from fullcount.features.forms import Form
from fullcount.features.loop import Policy
from fullcount.features.structured import StructuredLogic
from fullcount.files import rows
from fullcount.files.settings import StructuredSettings, Tolerance, ToolTable, TriageSettings
from fullcount.files.toml import Document
from fullcount.runtime import examples, imports

_TRIAGE_SHAPE = Shape(
    label_field="category",
    fields={
        "category": "string",
        "priority": "integer",
        "summary": "string",
        "needs_human": "boolean",
    },
)


def logic(
    document: Document,
    chosen: TriageSettings | StructuredSettings,
    behaviour: str,
    workshop: Workshop,
) -> StructuredLogic:
    folder, notes, code = document.path.parent, list[str](), list[str]()
    if isinstance(chosen, TriageSettings):
        form = _triage_form(document, chosen)
    else:
        with document.blaming("schema"):
            form = forms.form_of(
                _schema(chosen.shape, folder, code), chosen.instructions, chosen.fallback
            )
    allowed = []
    for name, table in chosen.tools.items():
        with document.blaming("tools", name):
            allowed.append(tool(name, table, folder, code))
    with document.blaming("tools"):
        box = forms.toolbox(form, allowed, chosen.tool_budget)
    form = replace(
        form,
        policy=Policy(chosen.attempts, box),
        with_schema=chosen.json_mode == "schema",
        max_tokens=chosen.max_tokens,
        shots=chosen.shots,
        precision=chosen.precision,
    )
    is_triage = isinstance(chosen, TriageSettings)
    scored: dict[str, Comparison] = dict.fromkeys(
        triage.SCORED if is_triage and not chosen.score else (), exact
    )
    for name, how in chosen.score.items():
        with document.blaming("score", name):
            way: Any = how.tolerance if isinstance(how, Tolerance) else how
            way = imports.find(way, folder) if isinstance(way, str) and ":" in way else way
            scored[name] = forms.comparison(form, name, way)
    shape = forms.shape_of(form, scored, chosen.columns)
    learned = examples.read(folder, shape, notes)
    if problems := [problem for case in learned if (problem := _problem(case, form))]:
        raise InputError.listing(problems)
    digest = fingerprint(
        [examples.digest(learned), [case.meta.get("tool_calls") for case in learned]]
    )
    base = Spec(
        kind="triage" if is_triage else "structured",
        shape=shape,
        parts={
            "settings": behaviour,
            "examples": digest,
            **({"code": fingerprint(code)} if code else {}),
        },
        gate=chosen.gate.gate(),
        scored=scored,
        examples=learned,
        notes=tuple(notes),
    )
    return StructuredLogic(form, base, workshop)


def tool(name: str, table: ToolTable, folder: Path, code: list[str]) -> tools.Tool:
    """`code` gains a fingerprint of what the tool runs or reads."""
    if table.function and not table.data and not table.parameters:
        function = imports.find(table.function, folder)
        if not callable(function):
            raise InputError(f"{table.function} is not a function")
        code.append(imports.source_fingerprint(function))
        return tools.from_function(function, name, table.description)
    if table.function or not table.data or not table.parameters:
        raise InputError(f'the tool {name} needs either "function", or "data" and "parameters"')
    records = rows.json_document(folder / table.data)
    if not isinstance(records, dict):
        raise InputError(f"{folder / table.data}: must be an object from each key to its record")
    code.append(fingerprint(records))
    return tools.lookup(name, records, table.parameters, table.description)


def _triage_form(document: Document, chosen: TriageSettings) -> Form:
    names = chosen.categories
    if names is None:
        learned = examples.read(
            document.path.parent, replace(_TRIAGE_SHAPE, columns=chosen.columns), []
        )
        names = [case.expected["category"] for case in learned if "category" in case.expected]
    if not names:
        raise document.error([(["kind"], '"categories" is missing, and no example gives one')])
    categories = names if isinstance(names, dict) else dict.fromkeys(names, "")
    return triage.Triage(categories, chosen.priorities, chosen.summary_length).form(
        chosen.instructions
    )


def _schema(given: str | dict[str, Any], folder: Path, code: list[str]) -> Any:
    if isinstance(given, dict):
        return given
    if ":" not in given:
        return rows.json_document(folder / given)
    model = imports.find(given, folder)
    code.append(imports.source_fingerprint(model))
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
        except tools.RejectedError as error:
            return f"{case.where}: {error}"
    return None
