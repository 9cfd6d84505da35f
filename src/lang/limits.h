// What keeps the compiler's time, memory and stack bounded. docs/reference/limits.md lists these.
#pragma once

enum {
    MAX_FILE_BYTES = 1000000,
    MAX_FILES = 256,
    MAX_INCLUDE_DEPTH = 32,
    MAX_TOKEN_LENGTH = 4096,
    MAX_TOKENS = 1000000, // read from files and made by macros, in all
    MAX_NESTING = 200,    // of macros, #if, brackets, statements, types and calls
    MAX_CHAIN = 2000,     // of operators in one expression, or of `else if`
    MAX_MACRO_PARAMETERS = 127,
    MAX_ARGUMENTS = 64,          // of a function
    MAX_EXPRESSION_TERMS = 1000, // in one constant expression
    MAX_STRUCT_DEPTH = 32,
    MAX_FIELDS = 4096, // in one struct, nested ones included
    MAX_SIZES = 256,
};
