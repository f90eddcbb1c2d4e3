"""The machine that a run was measured on."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

from fullcount.evaluate.records import Machine
from fullcount.models import cores


def describe() -> Machine:
    processor, memory = platform.machine(), None
    with suppress(OSError):
        named = re.search(
            r"(?m)^(?:model name|Model)\s*:\s*(.+)", Path("/proc/cpuinfo").read_text()
        )
        processor = named.group(1) if named else processor
    with suppress(AttributeError, ValueError, OSError):
        memory = round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30, 1)
    return Machine(
        processor=processor,
        cores=cores.available(),
        memory_gib=memory,
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
    )
