libsimrun_a_SOURCES += src/cluster/cluster.h src/cluster/share.h src/cluster/single.c
unit_tests += tests/unit/test_cluster

# mpi.c defines all that single.c does and comes first, so the linker passes that one over.
if HAVE_MPI
bin_PROGRAMS += simrun-mpi
noinst_LIBRARIES += libcluster_mpi.a
endif
libcluster_mpi_a_SOURCES = src/cluster/mpi.c
libcluster_mpi_a_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
simrun_mpi_SOURCES = $(cli_sources)
simrun_mpi_LDADD = libcluster_mpi.a libsimrun.a $(MPI_LIBS)

# For the tests: `make other-mpi OUT=FILE MPI_CFLAGS=... MPI_LIBS=...` links simrun-mpi with another
# MPI than the configured one.
.PHONY: other-mpi
other-mpi: $(simrun_OBJECTS) libsimrun.a
	$(AM_V_CCLD)$(COMPILE) $(MPI_CFLAGS) $(LDFLAGS) -o '$(OUT)' $(srcdir)/src/cluster/mpi.c \
	    $(simrun_OBJECTS) libsimrun.a $(MPI_LIBS) $(LIBS)
