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
