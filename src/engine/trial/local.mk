libsimrun_a_SOURCES += \
    src/engine/trial/batch.c src/engine/trial/batch.h \
    src/engine/trial/datasets.c src/engine/trial/datasets.h \
    src/engine/trial/estimates.c src/engine/trial/estimates.h \
    src/engine/trial/histograms.c src/engine/trial/histograms.h \
    src/engine/trial/inputs.c src/engine/trial/inputs.h \
    src/engine/trial/keys.c src/engine/trial/keys.h \
    src/engine/trial/measured.h \
    src/engine/trial/plan.c src/engine/trial/plan.h \
    src/engine/trial/products.c src/engine/trial/products.h \
    src/engine/trial/quantiles.c src/engine/trial/quantiles.h \
    src/engine/trial/ranges.c src/engine/trial/ranges.h \
    src/engine/trial/refinement.c src/engine/trial/refinement.h \
    src/engine/trial/running.c src/engine/trial/running.h \
    src/engine/trial/scramblings.c src/engine/trial/scramblings.h \
    src/engine/trial/sketch_device.c src/engine/trial/sketch_device.h \
    src/engine/trial/sketches.c src/engine/trial/sketches.h \
    src/engine/trial/sobol.c src/engine/trial/sobol.h \
    src/engine/trial/steps.c src/engine/trial/steps.h \
    src/engine/trial/target.c src/engine/trial/target.h \
    src/engine/trial/totals.c src/engine/trial/totals.h \
    src/engine/trial/trial.c src/engine/trial/trial.h \
    src/engine/trial/variants.c src/engine/trial/variants.h \
    src/model/glue/trial.c src/model/glue/trial.h \
    src/report/trial_methods.c src/report/trial_methods.h \
    src/report/trial_summary.c \
    src/report/trial_weight.c src/report/trial_weight.h \
    src/stats/bin_grid.c src/stats/bin_grid.h \
    src/stats/controls.c src/stats/controls.h \
    src/stats/counter.c src/stats/counter.h \
    src/stats/sketch.c src/stats/sketch.h \
    src/stats/span.h
unit_tests += tests/unit/test_sketch

kernel_files += \
    kernels/engine/trial/counting.h \
    kernels/engine/trial/derivatives.cl \
    kernels/engine/trial/digits.cl \
    kernels/engine/trial/histogram.cl \
    kernels/engine/trial/importance.cl \
    kernels/engine/trial/joe_kuo.txt \
    kernels/engine/trial/moments.cl \
    kernels/engine/trial/products.cl \
    kernels/engine/trial/protocol.h \
    kernels/engine/trial/ratio.h \
    kernels/engine/trial/reduce.h \
    kernels/engine/trial/run.cl \
    kernels/engine/trial/scramblings.cl \
    kernels/engine/trial/sketch.cl \
    kernels/engine/trial/slopes.h \
    kernels/engine/trial/terms.h \
    kernels/simrun/trial.h
