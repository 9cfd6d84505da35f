// What every unit test shares. A test file defines add_tests; support.c holds main.
#pragma once

#include <check.h>
#include <string.h>
#undef fail // check's deprecated macro has the name of ours

#include "base/arena.h"

void add_tests(TCase *tests);

// Each test starts in an empty working directory, with these two fresh.
extern Arena *arena;
extern Error *err;

void write_file(const char *path, const char *text);

// A seeded stream for property tests: uniform on [0, 1).
double next_uniform(uint64_t *state);

#define assert_ok(call) ck_assert_msg((call), "%s failed: %s", #call, err->message)

#define assert_contains(text, part) \
    ck_assert_msg(strstr((text), (part)), "expected \"%s\" in: %s", (part), (text))

// The call fails as bad input, and its message holds `part`.
#define assert_refused(call, part)                        \
    do {                                                  \
        ck_assert_msg(!(call), "%s was accepted", #call); \
        assert_contains(err->message, part);              \
        ck_assert_int_eq(err->status, STATUS_BAD_INPUT);  \
    } while (0)
