"""The watcher's part of the HTML report: the timeline, and each block with its windows."""
