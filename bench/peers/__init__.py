"""Other programs' versions of the benchmarks, each run as `python -m peers.NAME FOLDER ...`."""
