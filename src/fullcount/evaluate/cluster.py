"""Measure cases on a dask.distributed cluster."""

import io
import itertools
import socket
import threading
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fullcount.adapters import cache
from fullcount.core.errors import FullcountError, InputError, ModelError, OutageError
from fullcount.core.version import __version__
from fullcount.evaluate import machine
from fullcount.evaluate.runner import Task
from fullcount.evaluate.station import Pass, Station, crashed
from fullcount.evaluate.store import Line
from fullcount.runtime.feature import Declaration
from fullcount.runtime.target import resolve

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


class ClusterStation:
    """Dask runs a dead worker's tasks again elsewhere, and each result is taken exactly once."""

    def __init__(self, address: str, target: str | None, declared: Declaration, place: str) -> None:
        if target is None:
            raise InputError(
                "workers cannot load an object in memory; name a folder or module:object"
            )
        distributed = _dask()
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise OutageError(f"no Dask scheduler answers at {address}: {error}") from error
        folder, is_folder = declared.folder.resolve(), Path(target).exists()
        self._order = _Order(
            str(folder) if is_folder else target,
            str(folder),
            place,
            declared.logic.spec.fingerprint,
        )
        # A task rather than scattered data, so that it is made again if its worker dies.
        self._files = self._client.submit(bytes, _zipped(folder) if is_folder else b"")
        self._digest: str | None = None

    def start(self, planned: Pass) -> Line:
        _, started, _ = self._result(self._submit(planned, []))
        self._digest = started["info"]["digest"]
        return started

    def measure(self, planned: Pass, case: Line) -> Line:
        return next(self.measure_all(planned, [(0, 0, case)]))[1]

    def measure_all(self, planned: Pass, tasks: Iterable[Task]) -> Iterator[tuple[Task, Line]]:
        waiting, size = iter(tasks), 1
        running: dict[Any, list[Task]] = {}
        while True:
            room = _BATCHES_A_THREAD * max(sum(self._client.nthreads().values()), 1)
            while len(running) < room and (batch := list(itertools.islice(waiting, size))):
                running[self._submit(planned, batch)] = batch
            if not running:
                return
            for future in self._some_finished(list(running)):
                batch = running.pop(future)
                try:
                    host, started, lines = self._result(future)
                except _KilledError:
                    # Alone, the case that kills its workers can be told from the rest.
                    if len(batch) > 1:
                        running |= {self._submit(planned, [task]): [task] for task in batch}
                    else:
                        yield batch[0], crashed("every worker that ran this case died")
                    continue
                if started["info"]["digest"] != self._digest:
                    raise ModelError(
                        f"{host} has another copy of {planned['model']} than the first worker"
                    )
                took = sum(line["ms"] for line in lines) / len(lines)
                size = max(1, min(int(_BATCH_MS / max(took, 0.01)), 2 * size, _MOST_IN_BATCH))
                for task, line in zip(batch, lines, strict=True):
                    yield task, {**line, "host": host}

    def close(self) -> None:
        with self._client, suppress(OSError, RuntimeError):
            self._client.run(_release, on_error="ignore")

    def _submit(self, planned: Pass, batch: list[Task]) -> Any:
        # As one object, or Dask would search each case for tasks of its own.
        work = _Work(self._order, dict(planned), [case for _, _, case in batch])
        return self._client.submit(work, self._files, pure=False)

    def _some_finished(self, futures: list[Any]) -> list[Any]:
        while True:
            try:
                return list(_dask().wait(futures, _NO_WORKERS_S, "FIRST_COMPLETED").done)
            except TimeoutError:
                if not self._client.nthreads():
                    raise OutageError(
                        f"the cluster has had no workers for {_NO_WORKERS_S} s"
                    ) from None
            except Exception as error:
                raise OutageError(f"the cluster was lost: {error}") from error

    def _result(self, future: Any) -> tuple[str, Line, list[Line]]:
        self._some_finished([future])
        try:
            result: tuple[str, Line, list[Line]] = future.result()
        except _dask().KilledWorker as error:
            raise _KilledError("the workers died while loading the model") from error
        except FullcountError:
            raise
        except Exception as error:
            raise ModelError(f"a worker failed: {type(error).__name__}: {error}") from error
        return result


class _KilledError(ModelError):
    pass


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
    if files and not Path(target).exists():
        copy = cache.entry("features", files.hex())
        cache.build_once(copy, zipfile.ZipFile(io.BytesIO(files)).extractall)
        target, place = str(copy), place.replace(order.folder, str(copy))
    declared = resolve(target)
    if declared.logic.spec.fingerprint != order.fingerprint:
        raise ModelError(f"the feature at {target} on {host} is not the one being measured")
    return Station(declared, place)


def _zipped(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.iterdir()):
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
