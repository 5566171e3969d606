"""recbench beside the fastest other libraries: `python -m benchmarks.peers --help`."""
