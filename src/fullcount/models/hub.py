"""Downloads from Hugging Face, into the cache that its other clients use."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError, OutageError
from fullcount.models import cache, progress


class NotServedError(InputError):
    """The hub has no such repository or file for this user."""


def remembered(key: Sequence[object]) -> Path | None:
    """The path that `resolve_once` found for `key`, if it is still there and undamaged."""
    known = cache.recall(["resolved", *key])
    if isinstance(known, str) and cache.is_intact(cache.root() / known):
        return cache.root() / known
    return None


def resolve_once(key: Sequence[object], resolve: Callable[[], Path]) -> Path:
    """Ask the hub the first time only, so that later starts are quick and work offline."""
    if path := remembered(key):
        return path
    path = resolve()
    # Relative where it can be, so that a cache copied to another machine works there.
    inside = path.is_relative_to(cache.root())
    cache.note(["resolved", *key], str(path.relative_to(cache.root()) if inside else path))
    return path


def files(repo: str) -> list[str]:
    """The files in `repo`; or, when the hub is out of reach, those of it already downloaded."""
    from huggingface_hub import list_repo_files, try_to_load_from_cache

    try:
        return list_repo_files(repo)
    except Exception as error:
        config = None
        with suppress(ValueError):  # The name may not be one that a repository can have.
            config = try_to_load_from_cache(repo, "config.json")
        if not isinstance(config, str):
            raise _explained(repo, error) from error
        folder = Path(config).parent
        return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def download(repo: str, name: str) -> Path:
    """One file. The hub's client shows progress and picks up a download that was cut off."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(known := try_to_load_from_cache(repo, name), str):
            return Path(known)
        if not name.endswith(".json"):
            progress.say(f"Downloading {repo}/{name}")
        return Path(hf_hub_download(repo, name))
    except Exception as error:
        raise _explained(f"{repo}/{name}", error) from error


def download_all(repo: str, names: Sequence[str]) -> Path:
    """Several files; returns the folder that holds them."""
    paths = [download(repo, name) for name in names]
    return paths[0].parents[names[0].count("/")]


def _explained(what: str, error: BaseException) -> Exception:
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    refusals = (one for one in (error, error.__cause__) if isinstance(one, HfHubHTTPError))
    status = next((one.response.status_code for one in refusals), None)
    if status in (401, 403, 404) or isinstance(error, HFValidationError):
        return NotServedError(
            f"Hugging Face does not serve {what}{f' (status {status})' if status else ''}. "
            "Check the name; a private or gated model needs HF_TOKEN."
        )
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return OutageError(
        f"cannot download {what} from Hugging Face: {cause} "
        "The first use of a model needs the network; later ones do not."
    )
