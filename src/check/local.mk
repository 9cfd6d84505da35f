libsimrun_a_SOURCES += \
    src/check/gradients.c src/check/gradients.h

kernel_files += \
    kernels/templates/chain.cl kernels/templates/chain.ini \
    kernels/templates/posterior.cl kernels/templates/posterior.ini \
    kernels/templates/trial.cl kernels/templates/trial.ini \
    kernels/templates/world.cl kernels/templates/world.ini
