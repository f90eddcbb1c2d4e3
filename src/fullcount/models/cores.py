"""How many threads are worth starting."""

import math
import os
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import InputError


def available() -> int:
    """The physical cores that this process may use, or FULLCOUNT_THREADS.

    llama.cpp's threads wait for each other at every step, so one too many slows them all.
    """
    if chosen := os.environ.get("FULLCOUNT_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f'FULLCOUNT_THREADS is "{chosen}"; it must be a whole number from 1')
        return int(chosen)
    return max(1, min(_physical(), quota(Path("/sys/fs/cgroup")) or 1_000))


def quota(cgroup: Path) -> int | None:
    """The whole cores in a container's CPU quota, under either version of control groups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            allowed, period = " ".join((cgroup / name).read_text() for name in names).split()
            if int(allowed) > 0:
                return max(1, math.floor(int(allowed) / int(period)))
    return None


def _physical() -> int:
    if not hasattr(os, "sched_getaffinity"):
        # Elsewhere, about half are either hyper-threads or efficiency cores.
        return (os.cpu_count() or 2) // 2
    allowed = os.sched_getaffinity(0)
    try:
        topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
        distinct = len({Path(topology.format(cpu)).read_text() for cpu in allowed})
    except OSError:
        return len(allowed)
    # A small virtual machine shows its two processors as one core, yet both add speed.
    return max(distinct, min(len(allowed), 2))
