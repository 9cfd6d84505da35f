libsimrun_a_SOURCES += \
    src/config/config.c src/config/config.h \
    src/config/ini_file.c src/config/ini_file.h \
    src/config/keys.c src/config/keys.h \
    src/config/setting.c src/config/setting.h \
    src/config/sweep.c src/config/sweep.h \
    src/config/sweep_values.c src/config/sweep_values.h \
    src/config/value.c src/config/value.h \
    src/config/write.c
unit_tests += tests/unit/test_config tests/unit/test_sweep
