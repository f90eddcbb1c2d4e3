"""Downloads from Hugging Face, into the cache that its other clients use."""

import hashlib
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fullcount.core.errors import FullcountError, InputError, OutageError
from fullcount.models import cache, progress

# A smaller file is fetched without a word, and from its start if it was cut off.
_LARGE_BYTES = 5_000_000
_SHA256 = re.compile(r"[0-9a-f]{64}")
_SHARD = re.compile(r"-\d+-of-(\d+)\.safetensors$")
_WEIGHTS = ("model.bin", "model.safetensors")
_listings: dict[str, dict[str, int]] = {}


class NotServedError(InputError):
    """The hub has no such repository or file for this user."""


class Files(NamedTuple):
    """Some files of one repository, each with its size in bytes."""

    repo: str
    sizes: Mapping[str, int]

    @classmethod
    def of(cls, repo: str, names: Sequence[str]) -> "Files":
        listed = files(repo)
        if absent := [name for name in names if name not in listed]:
            raise NotServedError(f"hf:{repo} has no file {absent[0]}")
        return cls(repo, {name: listed[name] for name in names})

    def bytes_to_fetch(self) -> int:
        return sum(size for name, size in self.sizes.items() if not _cached(self.repo, name))

    def fetch(self) -> Path:
        """The folder that holds them."""
        return download_all(self.repo, list(self.sizes))


def remembered(key: Sequence[object]) -> Path | None:
    """The path that `resolve_once` found for `key`, if it is still there and undamaged."""
    known = cache.recall(["resolved", *key])
    if isinstance(known, str) and cache.is_intact(cache.root() / known):
        return cache.root() / known
    return None


def resolve_once(
    key: Sequence[object], resolve: Callable[[], Path], earlier: Sequence[object] = ()
) -> Path:
    """Ask the hub the first time only, so that later starts are quick and work offline.

    What an earlier release found, under the key `earlier`, serves while the hub is out of reach.
    """
    if path := remembered(key):
        return path
    try:
        path = resolve()
    except OutageError:
        if path := remembered(earlier):
            return path
        raise
    # Relative where it can be, so that a cache copied to another machine works there.
    inside = path.is_relative_to(cache.root())
    cache.note(["resolved", *key], str(path.relative_to(cache.root()) if inside else path))
    return path


def files(repo: str) -> dict[str, int]:
    """The size of each file in `repo`; or, when the hub is out of reach, of those downloaded."""
    from huggingface_hub import list_repo_tree
    from huggingface_hub.hf_api import RepoFile

    if repo not in _listings:
        try:
            tree = list_repo_tree(repo, recursive=True)
            _listings[repo] = {one.path: one.size for one in tree if isinstance(one, RepoFile)}
        except Exception as error:
            if held := _downloaded(repo):
                return held
            raise _explained(repo, error) from error
    return _listings[repo]


def download(repo: str, name: str) -> Path:
    """One file. A download that was cut off goes on from where it stopped."""
    from huggingface_hub import hf_hub_download

    try:
        if known := _cached(repo, name):
            return known
        if not name.endswith(".json"):
            _fetch_blob(repo, name)
        return Path(hf_hub_download(repo, name))
    except FullcountError:
        raise
    except Exception as error:
        raise _explained(f"{repo}/{name}", error) from error


def download_all(repo: str, names: Sequence[str]) -> Path:
    """Several files; returns the folder that holds them."""
    paths = [download(repo, name) for name in names]
    return paths[0].parents[names[0].count("/")]


def has_weights(name: str) -> bool:
    return _weights_here(name) is not None


def weights(name: str) -> str:
    """The fingerprint of an `hf:` model's weights as published, and so alike on any machine."""
    if digest := _weights_here(name):
        return digest
    repo = _repo(name)
    file = next((one for one in _WEIGHTS if one in files(repo)), _WEIGHTS[0])
    return cache.digest(download(repo, file))


def _weights_here(name: str) -> str | None:
    """It is noted, as the download may be deleted once it has been converted."""
    key = ["weights", _repo(name)]
    known: str | None = cache.recall(key)
    path = next(filter(None, (_cached(_repo(name), file) for file in _WEIGHTS)), None)
    if path and (digest := cache.digest(path)) != known:
        cache.note(key, digest)
        return digest
    return known


def _repo(name: str) -> str:
    return name.removeprefix("hf:").partition(":")[0]


def origin(path: Path) -> str | None:
    """The repository that a file in the hub's cache came from."""
    folders = (one.parent.name for one in path.parents if one.name == "snapshots")
    name = next((name for name in folders if name.startswith("models--")), None)
    return name and name.removeprefix("models--").replace("--", "/")


def _cached(repo: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # The name may not be one that a repository can have.
        if isinstance(known := try_to_load_from_cache(repo, name), str):
            return Path(known)
    return None


def _downloaded(repo: str) -> dict[str, int]:
    """Nothing, if a download was cut off: some of a model's files would pass for all of them."""
    config = _cached(repo, "config.json")
    if config is None or any(config.parents[2].glob("blobs/*.cut")):
        return {}
    held = [path for path in config.parent.rglob("*") if path.is_file()]
    weights = [path.name for path in held if path.suffix in (".safetensors", ".bin")]
    shards = [int(found[1]) for name in weights if (found := _SHARD.search(name))]
    if not weights or len(shards) < max(shards, default=0):
        return {}
    return {path.relative_to(config.parent).as_posix(): path.stat().st_size for path in held}


def _fetch_blob(repo: str, name: str) -> None:
    """Put a large file where the hub's client looks for it.

    The client would throw away what it has of a file when the process ends.
    """
    import huggingface_hub as client
    from huggingface_hub.file_download import http_get, repo_folder_name

    url = client.hf_hub_url(repo, name)
    about = client.get_hf_file_metadata(url, timeout=client.constants.HF_HUB_ETAG_TIMEOUT)
    size, checksum = about.size or 0, about.etag or ""
    if size < _LARGE_BYTES or not _SHA256.fullmatch(checksum):
        return
    folder = repo_folder_name(repo_id=repo, repo_type="model")
    blob = Path(client.constants.HF_HUB_CACHE, folder, "blobs", checksum)
    part = blob.with_suffix(".cut")
    with cache.locked(blob, "HF_HOME"):
        if blob.exists():
            return
        with part.open("ab") as file:
            had = file.tell()
            if (free := shutil.disk_usage(part).free) < size - had:
                raise FullcountError(
                    f"{repo}/{name} needs {progress.size(size - had)}, but {blob.parent} has "
                    f"{progress.size(free)} free. Free some space, or set HF_HOME."
                )
            rest = f", of which {progress.size(had)} is here already" if had else ""
            progress.say(f"Downloading {repo}/{name}: {progress.size(size)}{rest}")
            headers = client.utils.build_hf_headers()  # type: ignore[attr-defined]
            try:
                http_get(url, file, resume_size=had, headers=headers, expected_size=size)
            except Exception as error:
                raise _explained(f"{repo}/{name}", error, " Run it again to go on.") from error
        with part.open("rb") as file:
            is_whole = hashlib.file_digest(file, "sha256").hexdigest() == checksum
        if not is_whole:
            part.unlink()
            raise OutageError(f"{repo}/{name} arrived damaged. Run it again to fetch it afresh.")
        part.replace(blob)


def _explained(what: str, error: BaseException, advice: str = "") -> Exception:
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    refusals = (one for one in (error, error.__cause__) if isinstance(one, HfHubHTTPError))
    status = next((one.response.status_code for one in refusals), None)
    if status in (401, 403, 404) or isinstance(error, HFValidationError):
        return NotServedError(
            f"Hugging Face does not serve {what}{f' (status {status})' if status else ''}. "
            "Check the name; a private or gated model needs HF_TOKEN."
        )
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
    return OutageError(
        f"cannot download {what} from Hugging Face: {cause}."
        + (advice or " The first use of a model needs the network; later ones do not.")
    )
