"""Readers of the files that only a watcher has: rules, scenarios and timed transcripts."""
