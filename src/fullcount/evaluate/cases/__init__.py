"""Measure a feature by calling it once for each labelled case, and score what it answered."""
