"""From a model's name to files that can be loaded: the one way to find, fetch, convert and keep."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fullcount.core.errors import InputError
from fullcount.models import cache, hub


@dataclass(frozen=True)
class Source:
    """What one sort of model has to say for itself. A name is an `hf:` one, or a path."""

    # Its sort and a version. Raise that when a name comes to stand for other files.
    key: tuple[str, int]
    # The files that an `hf:` name stands for. It fetches none that is large.
    on_hub: Callable[[str], hub.Files]
    # From a name and its files to what is loaded: those files, or what they are `converted` to.
    loadable: Callable[[str, Path], Path]

    def locate(self, name: str) -> Path:
        """The hub is asked the first time only, so that later starts are quick and work offline."""
        if not name.startswith("hf:"):
            return self.loadable(name, Path(name).expanduser())
        if path := self.located(name):
            return path
        path = self.loadable(name, self.on_hub(name).fetch())
        # Relative where it can be, so that a cache copied to another machine works there.
        noted = path.relative_to(cache.root()) if path.is_relative_to(cache.root()) else path
        cache.note(["resolved", *self.key, name], str(noted))
        return path

    def located(self, name: str) -> Path | None:
        """Where the model is, if nothing has to be downloaded."""
        if not name.startswith("hf:"):
            path = Path(name).expanduser()
        elif isinstance(noted := cache.recall(["resolved", *self.key, name]), str):
            path = cache.root() / noted
            if cache.is_entry(path) and not cache.is_intact(path):
                return None
        else:
            return None
        return path if path.exists() else None

    def is_ready(self, name: str) -> bool:
        return not name.startswith("hf:") or self.located(name) is not None

    def bytes_to_fetch(self, name: str) -> int:
        return 0 if self.is_ready(name) else self.on_hub(name).bytes_to_fetch()


def needed(folder: Path, names: Sequence[str], role: str) -> list[Path]:
    """These files of a model's folder. `role` words the error, as in "an encoder"."""
    if missing := [name for name in names if not (folder / name).exists()]:
        raise InputError(f"{folder} cannot serve as {role}: it has no {missing[0]}")
    return [folder / name for name in names]


def converted(
    shelf: str,
    convert: Callable[[Path], object],
    version: int,
    files: Iterable[Path],
    *settings: object,
    suffix: str = "",
) -> Path:
    """What `convert` writes. It is run once for these files, settings and version of itself."""
    key = [version, [cache.stamp(file) for file in files], *settings]
    return cache.build_once(cache.entry(shelf, key, suffix), convert)
