libsimrun_a_SOURCES += \
    src/base/arena.c src/base/arena.h \
    src/base/clock.c src/base/clock.h \
    src/base/embedded.h \
    src/base/error.c src/base/error.h \
    src/base/files.c src/base/files.h \
    src/base/fiber.c src/base/fiber.h \
    src/base/log.c src/base/log.h \
    src/base/numbers.h \
    src/base/parallel.c src/base/parallel.h \
    src/base/parse.c src/base/parse.h \
    src/base/scalar.c src/base/scalar.h \
    src/base/source.c src/base/source.h \
    src/base/spelling.c src/base/spelling.h \
    src/base/text.c src/base/text.h \
    src/base/whole_file.c src/base/whole_file.h
unit_tests += tests/unit/test_base tests/unit/test_parse

random123_files = \
    Random123/features/openclfeatures.h Random123/features/compilerfeatures.h \
    Random123/array.h Random123/philox.h

nodist_libsimrun_a_SOURCES = src/base/embedded_files.c
CLEANFILES = src/base/embedded_files.c
EXTRA_DIST += build-aux/embed.sh

src/base/embedded_files.c: build-aux/embed.sh $(kernel_files) Makefile
	$(AM_V_GEN)$(MKDIR_P) src/base && \
	$(SHELL) $(srcdir)/build-aux/embed.sh \
	    --in $(srcdir)/kernels $(kernel_files:kernels/%=%) \
	    --in $(RANDOM123_DIR) $(random123_files) >$@.tmp && mv $@.tmp $@
