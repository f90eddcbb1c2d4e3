"""Declare a structured feature in Python."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from fullcount.core.equality import comparison
from fullcount.core.fingerprint import fingerprint
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.engine.feature import Feature
from fullcount.engine.sources import source_fingerprint
from fullcount.engine.tools import from_function
from fullcount.files.toml import checked
from fullcount.kinds.structured import forms
from fullcount.kinds.structured.logic import StructuredLogic
from fullcount.kinds.structured.settings import WithTools


def structured(
    schema: type[BaseModel] | Mapping[str, Any],
    instructions: str,
    *,
    model: str,
    tools: Sequence[Callable[..., Any]] = (),
    score: Mapping[str, str | float | Callable[[Any, Any], object] | Mapping[str, Any]]
    | None = None,
    fallback: Any = None,
    gate: Mapping[str, Any] | None = None,
    attempts: int = 2,
    tool_budget: int = 3,
    timeout_s: float = 60.0,
    tool_timeout_s: float = 10.0,
    max_tokens: int = 512,
    context: int = 4096,
    json_mode: Literal["schema", "json"] = "schema",
    log: str | os.PathLike[str] | None = None,
) -> Feature:
    """A feature whose output is an instance of the pydantic model, or fits the JSON Schema.

    `tools` are typed functions. `score` says how each scored field is compared, by its path:
    "exact", "ignore_case", "any_order", a tolerance, {"similarity": BAR}, a function of the
    expected and the given value that gives a bool, or {"function": F, "at_least": BAR} for one
    that gives a number. `fallback` is the output when there is no answer, or a function from the
    text to it. The other arguments are as in feature.toml. The model is loaded by the first call,
    or by `warm()`.
    """
    given = {
        "kind": "structured",
        "model": model,
        "instructions": instructions,
        "gate": dict(gate or {}),
        "attempts": attempts,
        "tool_budget": tool_budget,
        "timeout_s": timeout_s,
        "context": context,
        "tool_timeout_s": tool_timeout_s,
        "max_tokens": max_tokens,
        "json_mode": json_mode,
    }
    chosen, form = checked(WithTools, given), forms.form_of(schema, instructions, fallback)
    form = forms.equipped(form, chosen, [from_function(tool) for tool in tools])
    for name in score or ():
        forms.check_path(form, name)
    scored = {name: comparison(how) for name, how in (score or {}).items()}
    ways = [w.get("function") if isinstance(w, Mapping) else w for w in (score or {}).values()]
    given_code = (schema, *tools, *ways, fallback)
    code = [source_fingerprint(thing) for thing in given_code if callable(thing)]
    base = Spec(
        kind="structured",
        shape=forms.shape_of(form, scored, {}),
        parts={
            "settings": fingerprint(chosen.model_dump(exclude={"gate", "model"})),
            "code": fingerprint(code),
        },
        gate=chosen.gate.gate(),
        scored=scored,
    )
    declared = Declaration(
        logic=StructuredLogic(form, base),
        name=form.schema.get("title", "structured"),
        folder=Path.cwd(),
        model=model,
        needs_model=True,
        context=context,
        timeout_s=timeout_s,
        tool_timeout_s=tool_timeout_s,
    )
    return Feature(declared, None, Path(log) if log else None)
