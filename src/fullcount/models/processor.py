"""Which instructions this processor lacks. Code that uses one of them kills the process."""

import ctypes
import functools
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fullcount.core.errors import FullcountError

# By /proc/cpuinfo's names: the leaf, register and bit in glibc's <sys/platform/x86.h>.
_BITS = {
    "ssse3": (0, 2, 9), "fma": (0, 2, 12), "sse4_1": (0, 2, 19), "sse4_2": (0, 2, 20),
    "popcnt": (0, 2, 23), "f16c": (0, 2, 29), "avx2": (1, 1, 5), "bmi2": (1, 1, 8),
}  # fmt: skip
# NumPy's wheels need these from 2.4 on. The default processor of QEMU and KVM has none of them.
NUMPY_NEEDS, _NUMPY_FROM = ("ssse3", "sse4_1", "sse4_2", "popcnt"), (2, 4)
OLDER_NUMPY = "numpy<2.4"
PASS_THROUGH = 'In a virtual machine, set the processor type to "host".'


def lacking(wanted: Sequence[str]) -> list[str]:
    """Those of these x86 extensions that are known to be missing, as makers spell them."""
    return [name.upper().replace("_", ".") for name in wanted if name not in _present()]


def check_numpy() -> None:
    """Call it before NumPy is imported."""
    if missing := lacking(NUMPY_NEEDS):
        from importlib import metadata

        version = metadata.version("numpy")
        if tuple(map(int, version.split(".")[:2])) >= _NUMPY_FROM:
            raise FullcountError(
                f"this processor lacks {', '.join(missing)}, which NumPy {version} needs. "
                f"Run: pip install '{OLDER_NUMPY}'. {PASS_THROUGH}"
            )


@functools.cache
def _present() -> frozenset[str]:
    if platform.machine() == "x86_64":
        # glibc, from 2.33, asks the processor itself. Under an emulator, /proc is the host's.
        with suppress(AttributeError, OSError):
            leaf = ctypes.CDLL(None)["__x86_get_cpuid_feature_leaf"]
            # Four registers as the processor reports them, then four with what is usable.
            leaf.restype = ctypes.POINTER(ctypes.c_uint32)
            return frozenset(
                name for name, (at, word, bit) in _BITS.items() if leaf(at)[4 + word] >> bit & 1
            )
        with suppress(OSError):
            if flags := re.search(r"(?m)^flags\s*:(.*)", Path("/proc/cpuinfo").read_text()):
                return frozenset(flags.group(1).split())
    return frozenset(_BITS)
