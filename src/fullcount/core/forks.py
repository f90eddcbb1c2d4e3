"""Keep what a process has opened out of the hands of the processes that it forks."""

import ctypes
import os
import weakref
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class PerProcess(Generic[Value]):
    """A connection, lock, child process or loaded model, made on first use in each process.

    A forked child would otherwise read replies that are meant for its parent, or wait for a
    thread that only the parent has.
    """

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make, self._made = make, list[Value]()
        _ALL.add(self)

    @property
    def value(self) -> Value:
        if not self._made:
            # Threads that get here together each make one, and all use the first.
            self._made.append(self._make())
        return self._made[0]

    @value.setter
    def value(self, value: Value) -> None:
        self._made = [value]

    def _disown(self) -> None:
        # Never freed, as freeing it would close the parent's connection or join its threads.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._made))
        self._made = []


_ALL = weakref.WeakSet[PerProcess[Any]]()


def _after_fork() -> None:
    for one in _ALL:
        one._disown()


if os.name == "posix":
    os.register_at_fork(after_in_child=_after_fork)
