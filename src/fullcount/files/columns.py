"""Which of a row's keys holds the text, the id and each expected field."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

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
_LIKE_PARAMS = ("param", "parms", "slot", "args", "arguments")
_ONE_PARAM = re.compile(r"(?:expected[._ ])?(?:params?|slots?)[._: ]\s*(.+)", re.IGNORECASE)
_ONE_FIELD = re.compile(r"expected[._ ]\s*(.+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    # The keys that are joined into the text. Most files have one.
    text: tuple[str, ...] = ()
    id: str | None = None
    # A key that holds all of `expected`.
    expected: str | None = None
    # The key of each field and param, by its name.
    fields: Mapping[str, str] = field(default_factory=dict)
    # The field that no row may leave empty, where only the keys' names say what the fields are.
    label: str | None = None
    all_params: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    meta: tuple[str, ...] = ()


@functools.lru_cache(maxsize=1024)
def squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


@functools.lru_cache(maxsize=1024)
def find(name: str, keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if squeezed(key) == squeezed(name)), None)


def looks_like_params(key: str) -> bool:
    return squeezed(key) in (*_PARAMS, *_LIKE_PARAMS) or bool(_ONE_PARAM.fullmatch(key))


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


def named(role: str, column: str, keys: Collection[str]) -> list[str]:
    """The columns that one name stands for: `title+body` is two, unless a key is so written."""
    is_a_key = column.casefold() in map(str.casefold, keys)
    parts = [part.strip() for part in column.split("+")]
    return parts if role == "text" and not is_a_key and all(parts) else [column]


def layout(keys: Sequence[str], shape: Shape, *, is_whole: bool = True) -> Layout:
    """`is_whole` says that `expected`, if there is one, holds an object rather than a label."""
    free = _Unclaimed(keys, shape.columns)
    text = free.take_all("text", _TEXT[:1])
    case_id, expected = free.take("id", _ID), free.take("expected", ["expected"])
    # A field keeps a key of its own name, even one that is usual for the text.
    fields = {n: key for n in shape.fields if (key := free.take(n, [f"expected {n}", n]))}
    text = text or free.take_all("text", _TEXT)
    label = shape.label_field
    if label and label not in fields and not expected and (key := free.take(label, _LABEL)):
        fields[label] = key
    found = Layout(text=text, id=case_id, expected=expected, fields=fields)
    answer = _declared_answer if shape.fields else _open_answer
    found = answer(found, free, shape, is_whole and bool(expected))
    used = {*text, case_id, found.expected, found.all_params}
    used |= {*found.fields.values(), *found.params.values()}
    return replace(found, meta=tuple(key for key in keys if key not in used))


def _declared_answer(found: Layout, free: "_Unclaimed", shape: Shape, is_whole: bool) -> Layout:
    """For a feature that says which fields its answers have."""
    found = _with_params(found, free) if shape.has_params else found
    # Beside a whole `expected`, a param's bare name is metadata.
    by_name = {} if is_whole else {n: key for n in shape.params if (key := free.take(n, [n]))}
    return replace(found, params={**found.params, **free.named_params(), **by_name})


def _open_answer(found: Layout, free: "_Unclaimed", shape: Shape, is_whole: bool) -> Layout:
    """For a feature that declares no fields, so that the keys' own names have to say."""
    found = (
        replace(found, all_params=free.take("params")) if is_whole else _with_params(found, free)
    )
    params = {**free.named_params(), **found.params}
    fields = {**found.fields, **free.named_fields(), **free.take_matching(_ONE_FIELD)}
    fields = {"intent" if squeezed(name) == "intent" else name: key for name, key in fields.items()}
    if fields or found.expected or not (label := free.take("expected", _LABEL)):
        intent = "intent" if "intent" in fields and not found.expected else None
        return replace(found, fields=fields, params=params, label=intent)
    if found.all_params or params:
        name = label.casefold()
        return replace(found, fields={name: label}, params=params, label=name)
    return replace(found, expected=label)


def _with_params(found: Layout, free: "_Unclaimed") -> Layout:
    all_params = free.take("params", _PARAMS)
    return replace(found, all_params=all_params, params=free.take_matching(_ONE_PARAM))


class _Unclaimed:
    """The keys that have no role yet. A key that the user named for a role is kept for that."""

    def __init__(self, keys: Sequence[str], columns: Mapping[str, str]) -> None:
        self._free: dict[str, str] = {}
        for key in keys:
            self._free.setdefault(squeezed(key), key)
        claimed = {role: self._claim(named(role, name, keys)) for role, name in columns.items()}
        # The language is no part of the answer, and stays among the metadata.
        self._named = {role: found for role, found in claimed.items() if found and role != "lang"}

    def take_all(self, role: str, usual: Sequence[str] = ()) -> tuple[str, ...]:
        """The keys that were named for a role, or else the first of its usual names."""
        present = [name for name in usual if squeezed(name) in self._free]
        return self._named.pop(role, ()) or self._claim(present[:1])

    def take(self, role: str, usual: Sequence[str] = ()) -> str | None:
        return next(iter(self.take_all(role, usual)), None)

    def take_matching(self, pattern: re.Pattern[str]) -> dict[str, str]:
        """By the name that the pattern finds in each."""
        found = {m[1]: key for key in self._free.values() if (m := pattern.fullmatch(key))}
        self._claim(list(found.values()))
        return found

    def named_params(self) -> dict[str, str]:
        roles = [role for role in self._named if role.startswith("params.")]
        return {role.removeprefix("params."): self._named.pop(role)[0] for role in roles}

    def named_fields(self) -> dict[str, str]:
        """Whatever roles are left."""
        return {role: keys[0] for role, keys in self._named.items()}

    def _claim(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(key for name in names if (key := self._free.pop(squeezed(name), None)))
