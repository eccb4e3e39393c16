"""Time logitkit beside its peers: `python -m benchmarks --help`."""
