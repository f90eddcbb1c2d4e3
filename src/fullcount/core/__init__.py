"""Frozen types, errors, limits and fingerprints that every other layer shares."""
