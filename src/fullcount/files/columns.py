"""Which of a row's keys holds the text, the id and each expected field."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fullcount.core.errors import InputError, suggest
from fullcount.core.shape import Shape

# Best first. Names are compared without letter case, spaces or punctuation.
_TEXT = (
    "text", "utterance", "ticket", "query", "sentence", "phrase", "input", "message", "command",
    "question", "prompt", "example", "request", "body",
)  # fmt: skip
_ID = ("id", "caseid", "testid")
_LABEL = ("intent", "label", "category", "class", "intentname", "target", "answer", "output")
_PARAMS = ("params", "parameters", "slots", "entities", "expectedparams")
_ONE_PARAM = re.compile(r"(?:expected[._ ])?(?:params?|slots?)[._: ]\s*(.+)", re.IGNORECASE)
_ONE_FIELD = re.compile(r"expected[._ ]\s*(.+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Layout:
    text: str | None
    id: str | None
    # A key that holds all of `expected`.
    expected: str | None
    fields: tuple[tuple[str, str], ...]
    all_params: str | None
    params: tuple[tuple[str, str], ...]
    meta: tuple[str, ...]


@functools.lru_cache(maxsize=1024)
def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def looks_like_params(key: str) -> bool:
    return squeezed(key) in _PARAMS or bool(_ONE_PARAM.fullmatch(key))


def parse_columns(option: str) -> dict[str, str]:
    """`text=Phrase,intent=Class` as a mapping."""
    pairs = [part.partition("=") for part in option.split(",") if part.strip()]
    if not all(role.strip() and column.strip() for role, _, column in pairs):
        raise InputError(f'--columns "{option}" must look like text=Phrase,intent=Class')
    return {role.strip(): column.strip() for role, _, column in pairs}


def check_columns(shape: Shape) -> None:
    roles = ["text", "id", "expected", "lang", *shape.fields, *(["params"] * shape.has_params)]
    for role in shape.columns:
        if shape.fields and role not in roles and not role.startswith("params."):
            raise InputError(f'no column can be "{role}"{suggest(role, roles)}')


def layout(keys: Sequence[str], shape: Shape, *, is_whole: bool = True) -> Layout:
    """`is_whole` says that `expected`, if there is one, holds an object rather than a label."""
    free = {squeezed(key): key for key in reversed(keys)}
    named = {role: free.pop(squeezed(column), None) for role, column in shape.columns.items()}

    def take(role: str, usual: Sequence[str]) -> str | None:
        return named.get(role) or next((free.pop(name) for name in usual if name in free), None)

    text, case_id = take("text", _TEXT[:1]), take("id", _ID)
    expected = take("expected", ["expected"])
    fields = {r: key for r, key in named.items() if key and r not in ("text", "id", "expected")}
    all_params = fields.pop("params", None)
    params = {r.removeprefix("params."): fields.pop(r) for r in list(fields) if "params." in r}
    fields.pop("lang", None)
    for name in shape.fields:
        if key := take(name, [f"expected{squeezed(name)}", squeezed(name)]):
            fields[name] = key
    text = text or take("text", _TEXT)
    label = shape.label_field
    if label and label not in fields and not expected and (key := take(label, _LABEL)):
        fields[label] = key
    # With no fields of its own, a feature may answer with params beside a label too.
    has_params = shape.has_params or (not shape.fields and not (expected and is_whole))
    if has_params:
        all_params = all_params or take("params", _PARAMS)
    for key in [key for key in keys if free.get(squeezed(key)) == key]:
        if has_params and (match := _ONE_PARAM.fullmatch(key)):
            params[match.group(1)] = key
        elif not shape.fields and (match := _ONE_FIELD.fullmatch(key)):
            fields[match.group(1)] = key
    if not (expected and is_whole):
        # Beside a whole `expected`, every other key is metadata.
        params |= {name: free[squeezed(name)] for name in shape.params if squeezed(name) in free}
    if not shape.fields and not fields and not expected:
        expected = take("expected", _LABEL)
        if expected and (all_params or params):
            fields[expected.casefold()], expected = expected, None
    used = {text, case_id, expected, all_params, *fields.values(), *params.values()}
    meta = tuple(key for key in keys if key not in used)
    return Layout(
        text, case_id, expected, tuple(fields.items()), all_params, tuple(params.items()), meta
    )
