// What the tests of the lints and of the prover share: a likelihood, checked against its data.
#pragma once

#include <stdlib.h>

#include "binding.h"

// Most cases need no helpers.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// `expected` is a number of checks on the device, or a part of the refusal.
typedef struct {
    const char *body, *expected, *helpers;
} Case;

// The helpers are on line 5 of m.cl, and the body on line 6.
static inline void expect_of(const char *fields, const char *settings, Case example) {
    write_file(
        "m.cl",
        arena_printf(
            arena, err,
            "#include <simrun/posterior.h>\ntypedef struct { %s } Data;\n"
            "typedef struct { real a, b[3], m[2][3], cut[3] ORDERED; } Params;\n"
            "#define OBSERVATIONS N\n%s\n"
            "real log_likelihood(shared const Params *p, global const Data *d, int i) { %s }",
            fields, example.helpers ? example.helpers : "", example.body));
    bool ok = bind_files(settings) && model_check(&model, bound, err);
    char *end;
    size_t checks = strtoul(example.expected, &end, 10);
    bool is_right =
        *end ? !ok && err->status == STATUS_BAD_INPUT && strstr(err->message, example.expected)
             : ok && model_check_count(&model) == checks;
    ck_assert_msg(is_right, "%s: expected \"%s\", got \"%s\" and %zu checks", example.body,
                  example.expected, ok ? "" : err->message, ok ? model_check_count(&model) : 0);
}
