libsimrun_a_SOURCES += \
    src/stats/autocovariance.c src/stats/autocovariance.h \
    src/stats/convergence.c src/stats/convergence.h \
    src/stats/effective_size.c src/stats/effective_size.h \
    src/stats/half_chains.c src/stats/half_chains.h \
    src/stats/lanes.h \
    src/stats/moments.c src/stats/moments.h \
    src/stats/normal.c src/stats/normal.h \
    src/stats/rank_stream.c src/stats/rank_stream.h \
    src/stats/score_table.c src/stats/score_table.h \
    src/stats/selection.c src/stats/selection.h \
    src/stats/shortcut.c src/stats/shortcut.h \
    src/stats/spectrum.c src/stats/spectrum.h \
    src/stats/ranks.c src/stats/ranks.h \
    src/stats/reals.h \
    src/stats/tally.c src/stats/tally.h \
    src/stats/sort.c src/stats/sort.h \
    src/stats/spread.h
unit_tests += tests/unit/test_diagnostics
EXTRA_DIST += tests/unit/chains.h

libsimrun_a_SOURCES += \
    src/stats/directions.c src/stats/directions.h \
    src/stats/laplace.c src/stats/laplace.h \
    src/stats/linear_algebra.c src/stats/linear_algebra.h \
    src/stats/low_rank.c src/stats/low_rank.h \
    src/stats/metric.c src/stats/metric.h
unit_tests += tests/unit/test_metric
