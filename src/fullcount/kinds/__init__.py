"""The kinds of feature. Each is a folder here whose kind.py has a `KIND`; see `kind.Kind`."""
