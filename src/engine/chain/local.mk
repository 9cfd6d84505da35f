libsimrun_a_SOURCES += \
    src/engine/chain/chain.c src/engine/chain/chain.h \
    src/engine/chain/plan.c src/engine/chain/plan.h \
    src/engine/chain/replicas.c src/engine/chain/replicas.h \
    src/engine/chain/schedule.c src/engine/chain/schedule.h \
    src/engine/chain/search.c src/engine/chain/search.h \
    src/engine/chain/sweeper.c src/engine/chain/sweeper.h \
    src/engine/chain/thermodynamics.c src/engine/chain/thermodynamics.h \
    src/report/chain_summary.c

kernel_files += \
    kernels/engine/chain/exchange.cl \
    kernels/engine/chain/lane.h \
    kernels/engine/chain/protocol.h \
    kernels/engine/chain/sweep.cl \
    kernels/engine/chain/unoptimised.h \
    kernels/simrun/chain.h
