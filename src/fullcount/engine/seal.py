"""seal.json: what a feature was made of when it passed, so that only that is run."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from fullcount.core.errors import InputError, other_format
from fullcount.core.fingerprint import file_fingerprint, fingerprint
from fullcount.core.model import ModelInfo
from fullcount.core.spec import Spec
from fullcount.engine.declaration import Declaration
from fullcount.engine.examples import CORRECTIONS, situation
from fullcount.files import rows
from fullcount.models import hub

FILE = "seal.json"
FORMAT = 1
_OWN_CODE = "fullcount"
# How a refusal names the parts whose keys do not say enough.
_NAMED = {
    _OWN_CODE: "fullcount's own code",
    "prompt": "the prompt or its schema",
    "encoder": "the encoder's weights",
    "home": "the home's things, rooms or names",
}
# These follow from the other parts, and are named only if no other differs.
_DERIVED = {"prompt", "judge"}


class Seal(msgspec.Struct, kw_only=True):
    format: int
    # As `Feature.fingerprint` gives it.
    fingerprint: str
    made_of: dict[str, str]
    # The language model's name, and its digest if it has one.
    model: str
    model_digest: str | None
    # The fingerprints of the other models that were downloaded, by name.
    weights: dict[str, str]
    # The evidence. Nothing is checked against it.
    run: dict[str, Any]


def made_of(spec: Spec) -> dict[str, str]:
    """A fingerprint of each part that decides the answers, but for downloaded models."""
    parts = {**spec.lasting_parts, _OWN_CODE: _own_code()}
    if "examples" in parts:
        taught: dict[str, list[Any]] = {"examples": [], "corrections": []}
        for case in spec.examples:
            is_correction = case.where.rpartition(":")[0].endswith(CORRECTIONS)
            said = [case.text, case.expected, situation(case.meta), case.meta.get("tool_calls")]
            taught["corrections" if is_correction else "examples"].append(said)
        parts |= {name: fingerprint(cases) for name, cases in taught.items()}
    return parts


def differences(was: Mapping[str, str], spec: Spec) -> list[str]:
    now = made_of(spec)
    keys = sorted(key for key in {*was, *now} if was.get(key) != now.get(key))
    causes = [key for key in keys if key not in _DERIVED] or keys
    return [_NAMED.get(key, f"the {key}") for key in causes]


def weights(declared: Declaration) -> dict[str, str]:
    """One that is not on this machine took no part in a run here."""
    return {name: hub.weights(name) for name in _from_hub(declared) if hub.has_weights(name)}


def read(folder: Path) -> Seal:
    path = folder / FILE
    if not path.exists():
        raise InputError(f"{folder}: has no {FILE}. {_how_to_seal(folder)}")
    stored = rows.json_document(path)
    if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
        raise InputError(f"{path}: {other_format(stored['format'], FORMAT)}")
    try:
        return msgspec.convert(stored, Seal)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: is damaged ({error}). {_how_to_seal(folder)}") from error


def check(declared: Declaration, model: ModelInfo | None = None) -> None:
    """Refuse a feature that is not what its seal says.

    `model` is the one that will answer. Without it, only the feature's own files are checked.
    """
    seal, named = read(declared.folder), _from_hub(declared) if model else []
    found = differences(seal.made_of, declared.logic.spec)
    found += [
        f"the weights of {name}"
        for name, digest in seal.weights.items()
        if name in named and hub.weights(name) != digest
    ]
    if model and not _is_same_model(seal, model):
        is_renamed = model.name != seal.model
        found.append(
            f"the model ({model.name}, not {seal.model})" if is_renamed else "the model's weights"
        )
    if found:
        raise InputError(
            f"{declared.folder / FILE}: the feature is not the one that passed; what differs: "
            f"{', '.join(found)}. {_how_to_seal(declared.folder)}"
        )


def _is_same_model(seal: Seal, model: ModelInfo) -> bool:
    """By its digest, so that a file may move. A server that tells none is known by its name."""
    return model.digest == seal.model_digest if seal.model_digest else model.name == seal.model


def _from_hub(declared: Declaration) -> list[str]:
    return [name for name in (*declared.encoders, *declared.other_models) if name.startswith("hf:")]


def _how_to_seal(folder: Path) -> str:
    return f"To seal it as it is now, run: fullcount eval {folder} && fullcount seal latest"


@functools.cache
def _own_code() -> str:
    """Any file of the package may bear on an answer: its code, word tables and fitted values."""
    package = Path(__file__).parents[1]
    files = (path for path in package.rglob("*") if path.is_file())
    own = {path.relative_to(package).as_posix(): path for path in files}
    return fingerprint({
        name: file_fingerprint(path)
        for name, path in own.items()
        if not any(part.startswith((".", "__pycache__")) for part in name.split("/"))
    })  # fmt: skip
