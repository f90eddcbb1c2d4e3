"""Speed and ten-example accuracy against the peers, as one table. See docs/benchmarks.md."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from measuring import RESULTS, keep

HERE = Path(__file__).parent


def measure(options: argparse.Namespace) -> None:
    every = ("--every", options.every)
    for name, *given in (("kernels",), ("speed", options.data, *every), ("accuracy", options.data)):
        subprocess.run([sys.executable, HERE / f"{name}.py", *given], check=True)
    if options.setfit:
        command = [options.setfit, HERE / "setfit_peer.py", options.data, options.minutes]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        keep("clinc150-setfit", json.loads(printed.splitlines()[-1]))


def saved(name: str) -> dict:
    return json.loads((RESULTS / f"{name}.json").read_text())


def against_servers(task: str) -> str:
    ours = saved(f"speed-{task}-embedded")
    peers = {name: saved(f"speed-{task}-{name}") for name in ("llama-server", "ollama")}
    name, peer = min(peers.items(), key=lambda item: item[1]["p50_ms"])
    return (
        f"{peer['times_slower_p50']:.1f} times {name}; "
        f"{ours['correct']} and {peer['correct']} right of {ours['total']}"
    )


def against_setfit() -> str:
    if not (RESULTS / "clinc150-setfit.json").exists():
        return "not measured"
    ours, peer = saved("clinc150-default"), saved("clinc150-setfit")
    return (
        f"{ours['accuracy']:.1%} in {ours['fit_s']:.0f} s; "
        f"SetFit {peer['accuracy']:.1%} in {peer['fit_s']:.0f} s"
    )


def table() -> None:
    clinc, scoped = saved("clinc150-default"), saved("clinc150-out-of-scope")
    reading = " and ".join(f"{saved(f'kernels-{n}')['times_bare']:.2f}" for n in (12, 64))
    refusing = f"{scoped['in_scope']:.1%} at {scoped['refused']:.1%} refused"
    start = saved("speed-start")
    for row in (
        ("", "Measured", "Target"),
        ("---",) * 3,
        ("12 and 64 tokens, times the bare 4-bit multiplications' time", reading, "1.3"),
        ("`--model-only`, p50", against_servers("commands"), "12 times"),
        ("A triage ticket, p50", against_servers("triage"), "2.5 times"),
        ("The fast stage's mean time, times `small`'s", f"{clinc['times_small']:.1f}", "2.5"),
        ("clinc150", f"{clinc['accuracy']:.1%}; {refusing}", "94.8%; 92% at 90%"),
        ("Against SetFit", against_setfit(), "more accurate, 20 times sooner"),
        ("Second start", "{model_only_s:.1f} s; {both_stages_s:.1f} s".format(**start), "2 s"),
    ):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="without it, the last figures are printed again")
    parser.add_argument("--every", default="1", help="take every Nth triage ticket")
    parser.add_argument("--setfit", metavar="PYTHON", help="a Python that has SetFit")
    parser.add_argument("--minutes", default="60", help="how long SetFit may train")
    chosen = parser.parse_args()
    if chosen.data:
        measure(chosen)
    table()
