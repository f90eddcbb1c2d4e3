"""Measure cases on a dask.distributed cluster."""

import io
import itertools
import queue
import secrets
import socket
import threading
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fullcount.core.errors import FullcountError, InputError, ModelError, OutageError
from fullcount.core.version import __version__
from fullcount.engine import call_log
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import records
from fullcount.evaluate.cases.measurer import Done, LocalMeasurer, Measurer, Recipe, Task, crashed
from fullcount.evaluate.cases.records import CasePass, Start
from fullcount.evaluate.cases.scoring import Scoring
from fullcount.evaluate.evaluation import Subject
from fullcount.models import cache

_CONNECT_S = 10
_NO_WORKERS_S = 120
# A task costs Dask about a millisecond, so quick cases go in batches that take about this long.
_BATCH_MS, _MOST_IN_BATCH = 300, 200
_BATCHES_A_THREAD = 2
# Larger files in a feature's folder are taken to be models or corpora, and are not sent.
_MOST_SENT_BYTES = 50_000_000


@dataclass(frozen=True)
class _Setup:
    """What a worker needs to build the same measurer."""

    recipe: Recipe
    # The feature's folder on the machine that began the run.
    folder: str
    version: str = __version__
    # A run that was killed leaves its measurer behind, whose files may have changed since.
    token: str = field(default_factory=lambda: secrets.token_hex(8))


class ClusterMeasurer(Measurer):
    """Dask runs a dead worker's tasks again elsewhere, and each result is taken exactly once."""

    def __init__(self, address: str, subject: Subject, scoring: Scoring, place: str) -> None:
        if subject.target is None:
            raise InputError(
                "workers cannot load an object in memory; name a folder or module:object"
            )
        distributed = _dask()
        target, folder, files = _packed(subject.target, subject.declared)
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise OutageError(f"no Dask scheduler answers at {address}: {error}") from error
        self._setup = _Setup(Recipe.of(target, subject, scoring, place), str(folder))
        # A task rather than scattered data, so that it is made again if its worker dies.
        self._files = self._client.submit(bytes, files)
        self._digest: str | None = None
        self._finished = queue.SimpleQueue[Any]()

    def start(self, number: int, planned: CasePass) -> Start:
        self._submit(planned, [])
        _, started, _ = self._result(self._next_finished())
        self._digest = started.info.digest
        return msgspec.structs.replace(started, number=number, concurrent=True)

    def measure(self, planned: CasePass, task: Task) -> Done:
        return next(self.measure_all(planned, [task]))

    def measure_all(self, planned: CasePass, tasks: Iterable[Task]) -> Iterator[Done]:
        waiting, size = iter(tasks), 1
        running: dict[Any, list[Task]] = {}
        # Dask blames a death on every task that the worker held. Each of their cases is run
        # again at the end, with nothing beside it, to tell the one that kills from the rest.
        suspects: list[Task] = []
        while True:
            room = _BATCHES_A_THREAD * max(self._threads(), 1)
            while len(running) < room and (batch := list(itertools.islice(waiting, size))):
                running[self._submit(planned, batch)] = batch
            if is_alone := not running:
                if not suspects:
                    return
                batch = [suspects.pop()]
                running[self._submit(planned, batch)] = batch
            future = self._next_finished()
            batch = running.pop(future)
            try:
                host, started, finished = self._result(future)
            except _KilledError:
                if is_alone:
                    yield crashed(batch[0], "every worker that ran this case died")
                else:
                    suspects += batch
                continue
            if started.info.digest != self._digest:
                raise ModelError(
                    f"{host} has another copy of {planned.model} than the first worker"
                )
            took = sum(done.call.ms or 0 for done in finished) / len(finished)
            size = max(1, min(int(_BATCH_MS / max(took, 0.01)), 2 * size, _MOST_IN_BATCH))
            for done in finished:
                done.call.host = host
                yield done

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.run(_release, on_error="ignore")
        with suppress(OSError):
            self._client.close()

    def _threads(self) -> int:
        with _reaching():
            return sum(self._client.nthreads().values())

    def _submit(self, planned: CasePass, batch: list[Task]) -> Any:
        # As one object, or Dask would search each case for tasks of its own.
        work = _Work(self._setup, planned, batch)
        with _reaching():
            future = self._client.submit(work, self._files, pure=False)
            # Dask's own `wait` needs a default client, which would capture a user's Dask code.
            future.add_done_callback(self._finished.put)
        return future

    def _next_finished(self) -> Any:
        while True:
            with suppress(queue.Empty):
                return self._finished.get(timeout=_NO_WORKERS_S)
            self._check_workers()

    def _result(self, future: Any) -> tuple[str, Start, list[Done]]:
        while True:
            try:
                result: tuple[str, Start, list[Done]] = future.result(_NO_WORKERS_S)
                return result
            except TimeoutError:
                if future.status == "error":
                    raise ModelError("a worker timed out") from None
                # Its worker died before the result was fetched, and it is being run again.
                self._check_workers()
            except _dask().KilledWorker as error:
                raise _KilledError("the workers died while loading the model") from error
            except FullcountError:
                raise
            except CancelledError as error:
                raise OutageError(f"the cluster was lost: {error}") from error
            except Exception as error:
                raise ModelError(f"a worker failed: {type(error).__name__}: {error}") from error

    def _check_workers(self) -> None:
        if not self._threads():
            raise OutageError(f"the cluster has had no workers for {_NO_WORKERS_S} s")


class _KilledError(ModelError):
    pass


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise OutageError(f"the cluster was lost: {error}") from error


@dataclass
class _Held:
    """The one measurer that a worker keeps, so that its model is loaded once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    # Of the setup that it was built from.
    token: str = ""
    measurer: LocalMeasurer | None = None
    started: dict[str, Start] = field(default_factory=dict)


_HELD = _Held()


class _Work:
    def __init__(self, setup: _Setup, planned: CasePass, tasks: list[Task]) -> None:
        self._setup, self._planned, self._tasks = setup, planned, tasks

    def __call__(self, files: bytes) -> tuple[str, Start, list[Done]]:
        subject = self._planned.subject
        with _HELD.lock:
            if _HELD.token != self._setup.token or _HELD.measurer is None:
                _release()
                _HELD.measurer, _HELD.token = _measurer(self._setup, files), self._setup.token
            if subject not in _HELD.started:
                _HELD.started[subject] = _HELD.measurer.start(0, self._planned)
                _HELD.started[subject].machine = records.Machine.here()
            measurer, started = _HELD.measurer, _HELD.started[subject]
        finished = [measurer.measure(self._planned, task) for task in self._tasks]
        return socket.gethostname(), started, finished


def _release() -> None:
    if _HELD.measurer:
        _HELD.measurer.close()
    _HELD.measurer, _HELD.started = None, {}


def _measurer(setup: _Setup, files: bytes) -> LocalMeasurer:
    host, target, place = socket.gethostname(), setup.recipe.target, setup.recipe.place
    if setup.version != __version__:
        raise ModelError(f"{host} has fullcount {__version__}, not {setup.version}")
    script, colon, _ = target.rpartition(".py:")
    if files and not Path(f"{script}.py" if colon else target).exists():
        copy = cache.entry("features", files.hex())
        cache.build_once(copy, zipfile.ZipFile(io.BytesIO(files)).extractall)
        target, place = (name.replace(setup.folder, str(copy), 1) for name in (target, place))
    mismatch = f"the feature at {target} on {host} is not the one being measured"
    return replace(setup.recipe, target=target, place=place).build(mismatch)


def _packed(target: str, declared: Declaration) -> tuple[str, Path, bytes]:
    """The target by its whole path, its folder, and the files for a worker that lacks them."""
    if Path(target).expanduser().exists():
        folder = declared.folder.resolve()
        return str(folder), folder, _zipped(folder, "*")
    place, _, name = target.rpartition(":")
    if not place.endswith(".py"):
        return target, declared.folder.resolve(), b""
    script = Path(place).resolve()
    return f"{script}:{name}", script.parent, _zipped(script.parent, "*.py")


def _zipped(folder: Path, pattern: str) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.glob(pattern)):
            if path.is_file() and path.name[0] != "." and path.stat().st_size <= _MOST_SENT_BYTES:
                content = path.read_bytes()
                # What people said in production is private, and no worker needs it.
                if not call_log.is_a_log(content):
                    archive.writestr(zipfile.ZipInfo(path.name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _dask() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError('--cluster needs Dask. Run: pip install "fullcount[cluster]"') from error
    return distributed
