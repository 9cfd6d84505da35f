kernel_files += \
    kernels/engine/blocks.cl \
    kernels/engine/guard.h \
    kernels/engine/posterior/adapt.cl \
    kernels/engine/posterior/chain.h \
    kernels/engine/posterior/chees.cl \
    kernels/engine/posterior/constraints.h \
    kernels/engine/posterior/density.h \
    kernels/engine/posterior/emit.cl \
    kernels/engine/posterior/ensemble.cl \
    kernels/engine/posterior/hamiltonian.h \
    kernels/engine/posterior/hooks.h \
    kernels/engine/posterior/inspect.cl \
    kernels/engine/posterior/metric.h \
    kernels/engine/posterior/metropolis.cl \
    kernels/engine/posterior/nuts.cl \
    kernels/engine/posterior/pairs.h \
    kernels/engine/posterior/proposals.h \
    kernels/engine/posterior/protocol.h \
    kernels/engine/posterior/relay.cl \
    kernels/engine/posterior/resample.cl \
    kernels/engine/posterior/slices.h \
    kernels/engine/posterior/start.cl \
    kernels/engine/posterior/strips.h \
    kernels/engine/posterior/worker.h \
    kernels/engine/prepare.cl \
    kernels/engine/self_test.cl \
    kernels/engine/wide.h
