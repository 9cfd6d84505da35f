# Each folder lists its own files in a local.mk.

AM_CPPFLAGS = -I$(srcdir)/src -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120
# Without contraction, adaptation on the host gives the same bits on every processor.
AM_CFLAGS = -std=c11 -Wall -Wextra -ffp-contract=off -ftree-vectorize -fno-math-errno -pthread

bin_PROGRAMS = simrun
simrun_SOURCES = $(cli_sources)
simrun_LDADD = libsimrun.a

noinst_LIBRARIES = libsimrun.a
libsimrun_a_SOURCES =

kernel_files =
unit_tests =
EXTRA_DIST = CHANGELOG.md LICENSE NOTICE bootstrap build-aux/bundle.sh build-aux/packages.sh $(kernel_files) \
    bench configs docs models slurm .ci .clang-format .clang-tidy .gitignore pyproject.toml

include kernels/simrun/local.mk
include kernels/engine/local.mk
include src/base/local.mk
include src/config/local.mk
include src/stats/local.mk
include src/lang/local.mk
include src/passes/local.mk
include src/passes/interpreter/local.mk
include src/robot/local.mk
include src/model/local.mk
include src/model/glue/local.mk
include src/data/local.mk
include src/device/local.mk
include src/cluster/local.mk
include src/store/local.mk
include src/diagnostics/local.mk
include src/engine/local.mk
include src/engine/precision/local.mk
include src/engine/world/local.mk
include src/engine/trial/local.mk
include src/engine/chain/local.mk
include src/report/local.mk
include src/report/page/local.mk
include src/check/local.mk
include src/merge/local.mk
include src/cli/local.mk
include share/local.mk
include tests/local.mk

.PHONY: bundle
bundle: $(bin_PROGRAMS)
	$(AM_V_at)MUJOCO_LIBRARY='$(MUJOCO_LIBRARY)' $(SHELL) $(srcdir)/build-aux/bundle.sh bundle $(bin_PROGRAMS)

clean-local:
	rm -rf bundle

# distcheck proves the archive, so it runs the unit tests and only those of an installed copy.
AM_DISTCHECK_CONFIGURE_FLAGS = PYTEST_FLAGS='-k "test_install.py and installed"'

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
