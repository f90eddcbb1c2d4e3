"""Decisions without I/O. A feature yields what it needs done, and the runtime does it."""
