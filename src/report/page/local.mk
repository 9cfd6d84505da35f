libsimrun_a_SOURCES += \
    src/report/page/comparison.c \
    src/report/page/distribution.c src/report/page/distribution.h \
    src/report/page/draws.c \
    src/report/page/elites.c \
    src/report/page/fitness.c \
    src/report/page/page.c src/report/page/page.h \
    src/report/page/plots.h \
    src/report/page/predictive.c \
    src/report/page/ranks.c \
    src/report/page/puppet.c src/report/page/puppet.h \
    src/report/page/replay.c \
    src/report/page/sample.c src/report/page/sample.h \
    src/report/page/save.c src/report/page/save.h \
    src/report/page/scene.c src/report/page/scene.h \
    src/report/page/spacing.h \
    src/report/page/trials.c \
    src/report/page/writer.c src/report/page/writer.h

page_assets = \
    src/report/page/assets/head.html \
    src/report/page/assets/page.css \
    src/report/page/assets/elements.js \
    src/report/page/assets/chart.js \
    src/report/page/assets/table.js \
    src/report/page/assets/draws.js \
    src/report/page/assets/predictive.js \
    src/report/page/assets/ranks.js \
    src/report/page/assets/trials.js \
    src/report/page/assets/fitness.js \
    src/report/page/assets/elites.js \
    src/report/page/assets/comparison.js \
    src/report/page/assets/shapes.js \
    src/report/page/assets/joints.js \
    src/report/page/assets/robot.js \
    src/report/page/assets/replay.js \
    src/report/page/assets/main.js

unit_tests += tests/unit/test_drawing

nodist_libsimrun_a_SOURCES += src/report/page/page_files.c
CLEANFILES += src/report/page/page_files.c
EXTRA_DIST += $(page_assets)

# A table of its own, so that no model can include these.
src/report/page/page_files.c: build-aux/embed.sh $(page_assets) Makefile
	$(AM_V_GEN)$(MKDIR_P) src/report/page && \
	{ echo '#define embedded_files page_files' && \
	    $(SHELL) $(srcdir)/build-aux/embed.sh --in $(srcdir) $(page_assets); } >$@.tmp && mv $@.tmp $@
