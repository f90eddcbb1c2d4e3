"""Where things are kept unless the user says otherwise."""

from pathlib import Path

DEFAULT_RUNS = Path(".fullcount/runs")
