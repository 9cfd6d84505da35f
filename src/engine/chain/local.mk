libsimrun_a_SOURCES += \
    src/engine/chain/chain.c \
    src/engine/chain/chain.h \
    src/report/chain_summary.c

kernel_files += \
    kernels/simrun/chain.h
