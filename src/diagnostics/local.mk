libsimrun_a_SOURCES += \
    src/diagnostics/analysis.c src/diagnostics/analysis.h \
    src/diagnostics/measure.h \
    src/diagnostics/measure_sorted.c \
    src/diagnostics/measure_streamed.c \
    src/diagnostics/parallel.c src/diagnostics/parallel.h \
    src/diagnostics/pipeline.c src/diagnostics/pipeline.h \
    src/diagnostics/scan.c src/diagnostics/scan.h
