kernel_files += \
    kernels/simrun/context.h \
    kernels/simrun/core.h \
    kernels/simrun/posterior.h \
    kernels/simrun/rng.h
