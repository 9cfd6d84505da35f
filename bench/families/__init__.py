"""One module for each family of benchmarks, with a table BENCHMARKS that run.py joins."""
