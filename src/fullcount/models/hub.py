"""Downloads from Hugging Face, into the cache that its other clients use."""

import hashlib
import re
import shutil
from collections.abc import Mapping, Sequence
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
# A repository that gains a commit during so many rounds of downloads in turn is given up on.
_ROUNDS = 3
_listings: dict[str, dict[str, int]] = {}


class NotServedError(InputError):
    """The hub has no such repository or file for this user."""


class Files(NamedTuple):
    """Some files of one repository, each with its size in bytes."""

    repo: str
    sizes: Mapping[str, int]
    # The one that a loader opens, if it does not open their folder.
    opened: str = ""

    @classmethod
    def of(cls, repo: str, names: Sequence[str]) -> "Files":
        listed = files(repo)
        if absent := [name for name in names if name not in listed]:
            check_listed(repo)
            raise NotServedError(f"hf:{repo} has no file {absent[0]}")
        return cls(repo, {name: listed[name] for name in names})

    def bytes_to_fetch(self) -> int:
        return sum(size for name, size in self.sizes.items() if not _cached(self.repo, name))

    def fetch(self) -> Path:
        return download_all(self.repo, list(self.sizes)) / self.opened


def files(repo: str) -> dict[str, int]:
    """The size of each file in `repo`; or, when the hub is out of reach, of those downloaded."""
    try:
        return _listed(repo)
    except FullcountError:
        if held := _downloaded(repo):
            return held
        raise


def check_listed(repo: str, advice: str = "") -> None:
    """Raise unless `files` gives all that the repository has."""
    _listed(repo, advice)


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
    """Several files, all of one commit. Gives the folder that holds them.

    The cache follows the newest commit that any file came from, so a download can outdate others.
    """
    for _ in range(_ROUNDS):
        paths = [download(repo, name) for name in names]
        if paths == [_cached(repo, name) for name in names]:
            return paths[0].parents[names[0].count("/")]
    raise OutageError(f"{repo} kept changing while it was downloaded. Run it again.")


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


def _listed(repo: str, advice: str = "") -> dict[str, int]:
    from huggingface_hub import list_repo_tree
    from huggingface_hub.hf_api import RepoFile

    if repo not in _listings:
        try:
            tree = list_repo_tree(repo, recursive=True)
            _listings[repo] = {one.path: one.size for one in tree if isinstance(one, RepoFile)}
        except Exception as error:
            raise _explained(repo, error, advice) from error
    return _listings[repo]


def _folder(repo: str) -> Path:
    """Where the hub's clients keep a repository."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")


def _cached(repo: str, name: str) -> Path | None:
    """A file, or with no name the folder, of the newest commit that anything was fetched from."""
    with suppress(OSError, ValueError):
        commit = (_folder(repo) / "refs" / "main").read_text()
        if (path := _folder(repo) / "snapshots" / commit / name).exists():
            return path
    return None


def _downloaded(repo: str) -> dict[str, int]:
    """Nothing, unless there is a whole model: some of its files would pass for all of them."""
    if not (folder := _cached(repo, "")):
        return {}
    held = [path for path in folder.rglob("*") if path.is_file()]
    weights = [path.name for path in held if path.suffix in (".safetensors", ".bin")]
    shards = [int(found[1]) for name in weights if (found := _SHARD.search(name))]
    is_cut = len(shards) < max(shards, default=0) or any(_folder(repo).glob("blobs/*.cut"))
    if is_cut or not weights:
        held = [path for path in held if path.suffix == ".gguf"]
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in held}


def _fetch_blob(repo: str, name: str) -> None:
    """Put a large file where the hub's client looks for it.

    The client would throw away what it has of a file when the process ends.
    """
    import huggingface_hub as client
    from huggingface_hub.file_download import http_get

    url = client.hf_hub_url(repo, name)
    about = client.get_hf_file_metadata(url, timeout=client.constants.HF_HUB_ETAG_TIMEOUT)
    size, checksum = about.size or 0, about.etag or ""
    if size < _LARGE_BYTES or not _SHA256.fullmatch(checksum):
        return
    blob = _folder(repo) / "blobs" / checksum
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
