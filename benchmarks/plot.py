"""Draw accuracy against latency, from what accuracy.py and speed.py last measured."""

import json

from matplotlib import pyplot, ticker
from measuring import RESULTS, ROOT

PANELS = {
    "Smart-home commands, SmolLM2-1.7B": {
        "speed-commands-embedded": "embedded model alone",
        "speed-commands-ollama": "Ollama",
        "speed-commands-llama-server": "llama.cpp's server",
    },
    "clinc150, no language model": {
        "clinc150-small": "small",
        "clinc150-default": "best (default)",
    },
}


def figures(name: str) -> dict[str, float]:
    return json.loads((RESULTS / f"{name}.json").read_text())


def main() -> None:
    pyplot.rcParams.update(
        {"svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}
    )
    figure, panels = pyplot.subplots(
        1, 2, figsize=(9, 3.4), width_ratios=(3, 2), layout="constrained"
    )
    for panel, (title, points) in zip(panels, PANELS.items(), strict=True):
        for (name, label), marker in zip(points.items(), "osD^", strict=False):
            found = figures(name)
            panel.plot(found["mean_ms"], found["accuracy"], marker, markersize=8, label=label)
        panel.set(
            title=title, xscale="log", xlabel="mean time a call, ms", ylabel="intent accuracy"
        )
        panel.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=1))
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        panel.xaxis.set_major_locator(
            ticker.LogLocator(subs=(1,) if len(points) > 2 else (1, 2, 5))
        )
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
        panel.margins(0.12)
        panel.set_ylim(top=min(panel.get_ylim()[1], 1.01))
        panel.grid(alpha=0.3)
        panel.legend(loc="best", frameon=False)
    figure.savefig(ROOT / "docs" / "images" / "accuracy-latency.png", dpi=130)


if __name__ == "__main__":
    main()
