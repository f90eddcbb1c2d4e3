"""Write a new feature folder."""

from collections.abc import Mapping
from pathlib import Path

from fullcount.core.errors import InputError


def write(folder: Path, files: Mapping[str, str]) -> None:
    """No file is ever replaced."""
    stems = {Path(name).stem for name in files}
    if folder.is_dir() and (taken := sorted(p.name for p in folder.iterdir() if p.stem in stems)):
        raise InputError(f"{folder}: already holds {', '.join(taken)}; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
