"""Listen to a source of speech: its clocks, the recogniser, and the judge's worker."""
