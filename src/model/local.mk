libsimrun_a_SOURCES += \
    src/model/bound_functions.c src/model/bound_functions.h \
    src/model/check.c \
    src/model/drawing.c src/model/drawing.h \
    src/model/evaluate.c src/model/evaluate.h \
    src/model/evidence.c \
    src/model/fields.c \
    src/model/hooks.c \
    src/model/kind.c src/model/kind.h \
    src/model/layout.c src/model/layout.h \
    src/model/marks.c src/model/marks.h \
    src/model/model.c src/model/model.h \
    src/model/prelude.c src/model/prelude.h \
    src/model/observed.c \
    src/model/parts.c src/model/parts.h \
    src/model/reading.h \
    src/model/robot.c src/model/robot.h \
    src/model/sizes.c src/model/sizes.h \
    src/model/write.c
unit_tests += \
    tests/unit/test_model_fields tests/unit/test_model_kinds tests/unit/test_model_preprocess \
    tests/unit/test_model_sizes tests/unit/test_model_write
EXTRA_DIST += tests/unit/model_support.h
