libsimrun_a_SOURCES += \
    src/engine/trial/batch.c src/engine/trial/batch.h \
    src/engine/trial/datasets.c src/engine/trial/datasets.h \
    src/engine/trial/estimates.c src/engine/trial/estimates.h \
    src/engine/trial/histograms.c src/engine/trial/histograms.h \
    src/engine/trial/plan.c src/engine/trial/plan.h \
    src/engine/trial/quantiles.c src/engine/trial/quantiles.h \
    src/engine/trial/running.c src/engine/trial/running.h \
    src/engine/trial/target.c src/engine/trial/target.h \
    src/engine/trial/trial.c src/engine/trial/trial.h \
    src/model/glue/trial.c src/model/glue/trial.h \
    src/report/trial_summary.c

kernel_files += \
    kernels/engine/trial/digits.cl \
    kernels/engine/trial/histogram.cl \
    kernels/engine/trial/moments.cl \
    kernels/engine/trial/protocol.h \
    kernels/engine/trial/run.cl \
    kernels/simrun/trial.h
