kernel_files += \
    kernels/simrun/arrays.h \
    kernels/simrun/bounded.h \
    kernels/simrun/builtins.h \
    kernels/simrun/categorical.h \
    kernels/simrun/cholesky.h \
    kernels/simrun/context.h \
    kernels/simrun/continuous.h \
    kernels/simrun/controllers.h \
    kernels/simrun/core.h \
    kernels/simrun/discrete.h \
    kernels/simrun/elementary.h \
    kernels/simrun/gamma.h \
    kernels/simrun/library.h \
    kernels/simrun/linear_algebra.h \
    kernels/simrun/multivariate.h \
    kernels/simrun/ode.h \
    kernels/simrun/physics.h \
    kernels/simrun/posterior.h \
    kernels/simrun/random_arrays.h \
    kernels/simrun/random_counts.h \
    kernels/simrun/random_reals.h \
    kernels/simrun/rng.h \
    kernels/simrun/special.h
