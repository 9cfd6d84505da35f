# A unit test is tests/unit/test_NAME.c, listed in the local.mk of the folder that it tests.
if HAVE_CHECK
check_PROGRAMS = $(unit_tests)
check_LIBRARIES = tests/unit/libsupport.a
endif
tests_unit_libsupport_a_SOURCES = tests/unit/support.c tests/unit/support.h
LDADD = tests/unit/libsupport.a libsimrun.a $(CHECK_LIBS)

TESTS = $(check_PROGRAMS)

# The end-to-end tests run the binary that $SIMRUN names. PYTEST_FLAGS='-k word' picks some.
check-local: $(bin_PROGRAMS)
if !HAVE_CHECK
	@echo "SKIPPED all unit tests: configure did not find the check library."
endif
	$(AM_V_at)SIMRUN='$(abs_builddir)/simrun$(EXEEXT)' PYTHON='$(PYTHON)' \
	    $(SHELL) $(srcdir)/build-aux/pytest.sh $(srcdir)/tests $(PYTEST_FLAGS)

EXTRA_DIST += build-aux/pytest.sh tests/conftest.py tests/support tests/faults tests/formats tests/models \
    tests/language tests/library tests/posterior tests/world tests/robot tests/trial tests/chain tests/storage tests/cli

.PHONY: check-further check-long check-unit
check-further:
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) check-local PYTEST_FLAGS="--further $(PYTEST_FLAGS)"

check-long:
	$(AM_V_at)SIMRUN_LONG=1 $(MAKE) $(AM_MAKEFLAGS) check

check-unit: $(check_LIBRARIES) $(check_PROGRAMS)
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) check-TESTS
include tests/fuzz/local.mk
