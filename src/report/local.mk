libsimrun_a_SOURCES += \
    src/report/analysis.c src/report/analysis.h \
    src/report/digest.c src/report/digest.h \
    src/report/measure.h src/report/measure_sorted.c src/report/measure_streamed.c \
    src/report/parallel.c src/report/parallel.h \
    src/report/pipeline.c src/report/pipeline.h \
    src/report/posterior_summary.c \
    src/report/rows.c src/report/rows.h \
    src/report/scan.c src/report/scan.h \
    src/report/sheet.c src/report/sheet.h \
    src/report/summary.c src/report/summary.h \
    src/report/table.c \
    src/report/warnings.c src/report/warnings.h
unit_tests += tests/unit/test_summary
