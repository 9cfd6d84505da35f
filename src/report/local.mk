libsimrun_a_SOURCES += \
    src/report/comparison.c src/report/comparison.h \
    src/report/comparison_table.c src/report/comparison_table.h \
    src/report/digest.c src/report/digest.h \
    src/report/fits_summary.c src/report/fits_summary.h \
    src/report/posterior_summary.c \
    src/report/rows.c src/report/rows.h \
    src/report/selection.c src/report/selection.h \
    src/report/sheet.c src/report/sheet.h \
    src/report/summary.c src/report/summary.h \
    src/report/table.c \
    src/report/world_figures.c src/report/world_figures.h
unit_tests += tests/unit/test_summary
