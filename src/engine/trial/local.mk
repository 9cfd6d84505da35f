libsimrun_a_SOURCES += \
    src/engine/trial/trial.c \
    src/engine/trial/trial.h \
    src/report/trial_summary.c

kernel_files += \
    kernels/simrun/trial.h
