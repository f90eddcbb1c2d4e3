"""How much slower each stage is while other work keeps one core busy.

python benchmarks/busy.py [MODEL]
"""

import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

from measuring import keep

from fullcount.core.model import Call
from fullcount.models.embedded import source
from fullcount.models.embedded.kernels import open_engine
from fullcount.models.encoder import source as encoders
from fullcount.models.encoder.session import OnnxEncoder

MODEL = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"
ROUNDS = 3


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main(model: str = MODEL) -> None:
    engine = open_engine(source.locate(model), 512, repack=False)
    encoder = OnnxEncoder([encoders.locate(name) for name in encoders.PRESETS["best"]])

    def reading(steps: int, tokens: int) -> None:
        engine.rewind(0)
        for _ in range(steps):
            engine.read(list(range(100, 100 + tokens)), Call(math.inf))

    stages = {
        "read": lambda: reading(1, 64),
        "write": lambda: reading(16, 1),
        "encode": lambda: [encoder.encode("turn the hall lamp on") for _ in range(20)],
    }
    for name, work in stages.items():
        work()
        alone, shared = [], []
        for _ in range(ROUNDS):
            alone.append(seconds(work))
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
                try:
                    shared.append(seconds(work))
                finally:
                    other.kill()
        quiet, busy = statistics.median(alone), statistics.median(shared)
        keep(f"busy-{name}", {"alone_s": quiet, "shared_s": busy})


if __name__ == "__main__":
    main(*sys.argv[1:])
