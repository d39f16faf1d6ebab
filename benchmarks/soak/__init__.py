"""Random edits, drift, refreshes, faults and kills on the real engine: `python -m benchmarks.soak`."""
