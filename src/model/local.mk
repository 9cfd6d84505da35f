libsimrun_a_SOURCES += \
    src/model/calls.c \
    src/model/counts.c \
    src/model/declaration.c \
    src/model/drawing.c src/model/drawing.h \
    src/model/evaluate.c src/model/evaluate.h \
    src/model/evidence.c \
    src/model/expression.c src/model/expression.h \
    src/model/fields.c \
    src/model/guards.c src/model/guards.h \
    src/model/hooks.c \
    src/model/includes.c src/model/includes.h \
    src/model/kind.c src/model/kind.h \
    src/model/layout.c src/model/layout.h \
    src/model/library.c src/model/library.h \
    src/model/macro.c src/model/macro.h \
    src/model/marks.c src/model/marks.h \
    src/model/model.c src/model/model.h \
    src/model/parser.c src/model/parser.h \
    src/model/prelude.c src/model/prelude.h \
    src/model/preprocess.c src/model/preprocess.h \
    src/model/reader_limits.h \
    src/model/reading.h \
    src/model/sizes.c src/model/sizes.h \
    src/model/statement.c \
    src/model/subscripts.c \
    src/model/syntax.h \
    src/model/table.c src/model/table.h \
    src/model/token.c src/model/token.h \
    src/model/type.c \
    src/model/write.c
unit_tests += \
    tests/unit/test_model_fields tests/unit/test_model_kinds tests/unit/test_model_preprocess \
    tests/unit/test_model_sizes tests/unit/test_model_write
EXTRA_DIST += tests/unit/model_support.h
