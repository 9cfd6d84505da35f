cli_sources = \
    src/cli/arguments.c src/cli/arguments.h \
    src/cli/check.c \
    src/cli/commands.c src/cli/commands.h \
    src/cli/devices.c \
    src/cli/main.c \
    src/cli/merge.c \
    src/cli/new.c \
    src/cli/report.c \
    src/cli/predict.c \
    src/cli/calibrate.c \
    src/cli/run.h \
    src/cli/run.c \
    src/cli/signals.c src/cli/signals.h \
    src/cli/summary.c \
    src/cli/tasks.c src/cli/tasks.h
