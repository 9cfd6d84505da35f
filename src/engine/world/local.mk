libsimrun_a_SOURCES += \
    src/engine/world/world.c \
    src/engine/world/world.h \
    src/report/world_summary.c

kernel_files += \
    kernels/simrun/world.h
