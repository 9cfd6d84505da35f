libsimrun_a_SOURCES += \
    src/lang/builtins.c \
    src/lang/clone.c \
    src/lang/constants.c src/lang/constants.h \
    src/lang/expressions.c \
    src/lang/includes.c \
    src/lang/initializer.c \
    src/lang/library.c src/lang/library.h \
    src/lang/library_code.c \
    src/lang/limits.h \
    src/lang/macro.c src/lang/macro.h \
    src/lang/names.c \
    src/lang/parse_expressions.c \
    src/lang/parse_statements.c \
    src/lang/parse_types.c \
    src/lang/parser.c src/lang/parser.h \
    src/lang/preprocess.c src/lang/preprocess.h \
    src/lang/print.c src/lang/print.h \
    src/lang/statements.c \
    src/lang/table.c src/lang/table.h \
    src/lang/token.c src/lang/token.h \
    src/lang/tree.h \
    src/lang/types.c src/lang/types.h \
    src/lang/typing.c \
    src/lang/unit.c src/lang/unit.h \
    src/lang/workspace.c src/lang/workspace.h
