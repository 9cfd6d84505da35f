# A unit test is tests/unit/test_NAME.c, listed in the local.mk of the folder that it tests.
if HAVE_CHECK
check_PROGRAMS = $(unit_tests)
check_LIBRARIES = tests/unit/libsupport.a
endif
tests_unit_libsupport_a_SOURCES = tests/unit/support.c tests/unit/support.h
LDADD = tests/unit/libsupport.a libsimrun.a $(CHECK_LIBS)

TESTS = $(check_PROGRAMS)
