"""Run a watch feature: its folder, its judge's worker, and the live and audio clocks."""
