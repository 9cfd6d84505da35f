libsimrun_a_SOURCES += \
    src/diagnostics/analysis.c src/diagnostics/analysis.h \
    src/diagnostics/causes.c src/diagnostics/causes.h \
    src/diagnostics/calibration.c src/diagnostics/calibration.h \
    src/diagnostics/findings.c src/diagnostics/findings.h \
    src/diagnostics/measure.h \
    src/diagnostics/measure_present.c \
    src/diagnostics/measure_sorted.c \
    src/diagnostics/measure_streamed.c \
    src/diagnostics/pipeline.c src/diagnostics/pipeline.h \
    src/diagnostics/scan.c src/diagnostics/scan.h \
    src/diagnostics/verdict.c src/diagnostics/verdict.h
