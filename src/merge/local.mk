libsimrun_a_SOURCES += \
    src/merge/attributes.c src/merge/attributes.h \
    src/merge/estimates.c src/merge/estimates.h \
    src/merge/grid.c src/merge/grid.h \
    src/merge/histograms.c src/merge/histograms.h \
    src/merge/merge.c src/merge/merge.h \
    src/merge/mismatch.c src/merge/mismatch.h \
    src/merge/missing.c src/merge/missing.h \
    src/merge/missing_list.c src/merge/missing_list.h \
    src/merge/numbering.c src/merge/numbering.h \
    src/merge/plan.c src/merge/plan.h \
    src/merge/quantiles.c src/merge/quantiles.h \
    src/merge/refinements.c src/merge/refinements.h \
    src/merge/superseded.c src/merge/superseded.h \
    src/merge/verdicts.c src/merge/verdicts.h \
    src/merge/runs.c src/merge/runs.h \
    src/merge/shared_data.c src/merge/shared_data.h
