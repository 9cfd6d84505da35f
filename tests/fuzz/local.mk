EXTRA_DIST += tests/fuzz

# Each harness runs for FUZZ_SECONDS. This needs clang with its sanitizers' libraries.
FUZZ_SECONDS = 5
.PHONY: fuzz
fuzz: src/base/embedded_files.c
	$(AM_V_at)$(srcdir)/tests/fuzz/run.sh $(FUZZ_SECONDS)
