"""Timings of vessellib against baselines. Run them with `python -m benchmarks`."""
