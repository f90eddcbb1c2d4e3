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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fullcount.core.errors import FullcountError, InputError, ModelError, OutageError
from fullcount.core.version import __version__
from fullcount.engine.declaration import Declaration
from fullcount.evaluate import machine
from fullcount.evaluate.runner import Task
from fullcount.evaluate.station import Pass, Station, crashed
from fullcount.evaluate.store import Line
from fullcount.kinds.target import resolve
from fullcount.models import cache

_CONNECT_S = 10
_NO_WORKERS_S = 120
# A task costs Dask about a millisecond, so quick cases go in batches that take about this long.
_BATCH_MS, _MOST_IN_BATCH = 300, 200
_BATCHES_A_THREAD = 2
# Larger files in a feature's folder are taken to be models or corpora, and are not sent.
_MOST_SENT_BYTES = 50_000_000


@dataclass(frozen=True)
class _Order:
    """What a worker needs to build the same station."""

    target: str
    folder: str
    place: str
    fingerprint: str
    version: str = __version__
    # A run that was killed leaves its station behind, whose files may have changed since.
    token: str = field(default_factory=lambda: secrets.token_hex(8))


class ClusterStation:
    """Dask runs a dead worker's tasks again elsewhere, and each result is taken exactly once."""

    def __init__(self, address: str, target: str | None, declared: Declaration, place: str) -> None:
        if target is None:
            raise InputError(
                "workers cannot load an object in memory; name a folder or module:object"
            )
        distributed = _dask()
        target, folder, files = _packed(target, declared)
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise OutageError(f"no Dask scheduler answers at {address}: {error}") from error
        self._order = _Order(target, str(folder), place, declared.logic.spec.fingerprint)
        # A task rather than scattered data, so that it is made again if its worker dies.
        self._files = self._client.submit(bytes, files)
        self._digest: str | None = None
        self._finished = queue.SimpleQueue[Any]()

    def start(self, planned: Pass) -> Line:
        self._submit(planned, [])
        _, started, _ = self._result(self._next_finished())
        self._digest = started["info"]["digest"]
        return started

    def measure(self, planned: Pass, case: Line) -> Line:
        return next(self.measure_all(planned, [(0, 0, case)]))[1]

    def measure_all(self, planned: Pass, tasks: Iterable[Task]) -> Iterator[tuple[Task, Line]]:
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
                host, started, lines = self._result(future)
            except _KilledError:
                if is_alone:
                    yield batch[0], crashed("every worker that ran this case died")
                else:
                    suspects += batch
                continue
            if started["info"]["digest"] != self._digest:
                raise ModelError(
                    f"{host} has another copy of {planned['model']} than the first worker"
                )
            took = sum(line.get("ms", 0) for line in lines) / len(lines)
            size = max(1, min(int(_BATCH_MS / max(took, 0.01)), 2 * size, _MOST_IN_BATCH))
            for task, line in zip(batch, lines, strict=True):
                yield task, {**line, "host": host}

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.run(_release, on_error="ignore")
        with suppress(OSError):
            self._client.close()

    def _threads(self) -> int:
        with _reaching():
            return sum(self._client.nthreads().values())

    def _submit(self, planned: Pass, batch: list[Task]) -> Any:
        # As one object, or Dask would search each case for tasks of its own.
        work = _Work(self._order, dict(planned), [case for _, _, case in batch])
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

    def _result(self, future: Any) -> tuple[str, Line, list[Line]]:
        while True:
            try:
                result: tuple[str, Line, list[Line]] = future.result(_NO_WORKERS_S)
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
    """The one station that a worker keeps, so that its model is loaded once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    order: _Order | None = None
    station: Station | None = None
    started: dict[str, Line] = field(default_factory=dict)


_HELD = _Held()


class _Work:
    def __init__(self, order: _Order, planned: Pass, cases: list[Line]) -> None:
        self._order, self._planned, self._cases = order, planned, cases

    def __call__(self, files: bytes) -> tuple[str, Line, list[Line]]:
        subject = self._planned["subject"]
        with _HELD.lock:
            if _HELD.order != self._order or _HELD.station is None:
                _release()
                _HELD.station, _HELD.order = _station(self._order, files), self._order
            if subject not in _HELD.started:
                _HELD.started[subject] = {
                    **_HELD.station.start(self._planned),
                    "machine": machine.describe(),
                }
            station, started = _HELD.station, _HELD.started[subject]
        station.forget_prompts()
        return (
            socket.gethostname(),
            started,
            [station.measure(self._planned, case) for case in self._cases],
        )


def _release() -> None:
    if _HELD.station:
        _HELD.station.close()
    _HELD.order, _HELD.station, _HELD.started = None, None, {}


def _station(order: _Order, files: bytes) -> Station:
    host, target, place = socket.gethostname(), order.target, order.place
    if order.version != __version__:
        raise ModelError(f"{host} has fullcount {__version__}, not {order.version}")
    script, colon, _ = target.rpartition(".py:")
    if files and not Path(f"{script}.py" if colon else target).exists():
        copy = cache.entry("features", files.hex())
        cache.build_once(copy, zipfile.ZipFile(io.BytesIO(files)).extractall)
        target, place = (name.replace(order.folder, str(copy), 1) for name in (target, place))
    declared = resolve(target)
    if declared.logic.spec.fingerprint != order.fingerprint:
        raise ModelError(f"the feature at {target} on {host} is not the one being measured")
    return Station(declared, place)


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
                archive.writestr(
                    zipfile.ZipInfo(path.name), path.read_bytes(), zipfile.ZIP_DEFLATED
                )
    return packed.getvalue()


def _dask() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError('--cluster needs Dask. Run: pip install "fullcount[cluster]"') from error
    return distributed
