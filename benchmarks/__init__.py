"""Measurements of the product; run `python -m benchmarks --help`."""
