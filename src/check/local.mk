libsimrun_a_SOURCES += \
    src/check/alone.c src/check/alone.h \
    src/check/check.c src/check/check.h \
    src/check/editor.c src/check/editor.h \
    src/check/gradients.c src/check/gradients.h \
    src/check/oclgrind.c \
    src/check/oclgrind_log.c src/check/oclgrind_log.h \
    src/check/outputs.c src/check/outputs.h \
    src/check/overview.c \
    src/check/parts.h \
    src/check/probe.c src/check/probe.h \
    src/check/sample.c \
    src/check/sampler.c \
    src/check/small_run.c src/check/small_run.h \
    src/check/variants.c \
    src/check/workbench.c src/check/workbench.h

kernel_files += \
    kernels/templates/chain.cl kernels/templates/chain.ini \
    kernels/templates/posterior.cl kernels/templates/posterior.ini \
    kernels/templates/trial.cl kernels/templates/trial.ini \
    kernels/templates/world.cl kernels/templates/world.ini
