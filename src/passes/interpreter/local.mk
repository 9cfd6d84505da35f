libsimrun_a_SOURCES += \
    src/passes/interpreter/arithmetic.c \
    src/passes/interpreter/builtins.c \
    src/passes/interpreter/calls.c \
    src/passes/interpreter/chances.c \
    src/passes/interpreter/expressions.c \
    src/passes/interpreter/interpreter.c src/passes/interpreter/interpreter.h \
    src/passes/interpreter/memory.c \
    src/passes/interpreter/mixtures.c \
    src/passes/interpreter/nodes.h \
    src/passes/interpreter/solves.c \
    src/passes/interpreter/statements.c
unit_tests += tests/unit/test_interpreter
