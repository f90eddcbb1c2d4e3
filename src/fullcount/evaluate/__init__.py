"""Measure a feature: run its cases, keep every result, and judge the saved run."""
