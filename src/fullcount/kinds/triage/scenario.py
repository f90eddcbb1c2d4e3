"""Load a triage scenario: a folder with scenario.json, cases.json and recordings.json."""

from dataclasses import replace
from pathlib import Path

from pydantic import ConfigDict, Field

from fullcount.core.equality import exact
from fullcount.core.fingerprint import fingerprint
from fullcount.core.gate import Gate
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.engine.loop import Policy
from fullcount.engine.tools import Toolbox
from fullcount.files import documents
from fullcount.files.settings import Rate, Some
from fullcount.files.toml import Table
from fullcount.kinds.structured import forms
from fullcount.kinds.structured.folder import tool
from fullcount.kinds.structured.logic import StructuredLogic
from fullcount.kinds.structured.settings import ToolTable
from fullcount.kinds.triage.form import SCORED, Triage


class _Scenario(Table):
    model_config = ConfigDict(str_strip_whitespace=False)

    name: str = ""
    description: str = ""
    categories: Some
    min_accuracy: Rate = 0.8
    tools: dict[str, ToolTable] = Field(default_factory=dict)


def declare(folder: Path) -> Declaration:
    document = documents.read(folder / "scenario.json", '"categories"', tidies=False)
    chosen, code, allowed = document.checked(_Scenario), list[str](), {}
    for name, table in chosen.tools.items():
        with document.blaming("tools", name):
            allowed[name] = tool(name, table, folder, code)
    form = Triage(dict.fromkeys(chosen.categories, "")).form("")
    form = replace(form, policy=Policy(tools=Toolbox(allowed)))
    scored = dict.fromkeys(SCORED, exact)
    base = Spec(
        kind="triage",
        shape=forms.shape_of(form, scored, {}),
        parts={"settings": fingerprint(chosen.categories), "code": fingerprint(code)},
        gate=Gate({"accuracy": chosen.min_accuracy}),
        scored=scored,
    )
    return Declaration(
        logic=StructuredLogic(form, base),
        name=folder.resolve().name,
        folder=folder,
        model="replay:recordings.json",
        needs_model=True,
    )
