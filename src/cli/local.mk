simrun_SOURCES += src/cli/main.c
