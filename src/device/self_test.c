#include "device/self_test.h"

#include <string.h>

#include "base/numbers.h"
#include "device/opencl.h"

enum { VECTOR_LENGTH = 1000 };

// Philox4x32-10 vectors published with Random123.
static const struct {
    uint32_t counter_and_key[6], expected[4];
} known_answers[] = {
    {{0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
    {{~0U, ~0U, ~0U, ~0U, ~0U, ~0U}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
    {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0},
     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
};

static bool test_vector_sum(Program *program, Error *err) {
    float vectors[2][VECTOR_LENGTH];
    for (int i = 0; i < VECTOR_LENGTH; i++) {
        vectors[0][i] = (float)i;
        vectors[1][i] = (float)(i * i);
    }
    TRY(program_run_in_place(program, "simrun_add_vectors", VECTOR_LENGTH, vectors, sizeof vectors,
                             err));
    for (int i = 0; i < VECTOR_LENGTH; i++)
        if (vectors[0][i] != (float)(i + i * i))
            return fail(err, "the vector sum gave %d + %d = %g", i, i * i, vectors[0][i]);
    return true;
}

static bool test_philox(Program *program, Error *err) {
    uint32_t words[LENGTH(known_answers)][6];
    for (size_t i = 0; i < LENGTH(words); i++)
        memcpy(words[i], known_answers[i].counter_and_key, sizeof words[i]);
    TRY(program_run_in_place(program, "simrun_run_philox", LENGTH(words), words, sizeof words,
                             err));
    for (size_t i = 0; i < LENGTH(words); i++)
        if (memcmp(words[i], known_answers[i].expected, sizeof known_answers[i].expected) != 0)
            return fail(err, "Philox gave a block that starts %08x where it should start %08x",
                        words[i][0], known_answers[i].expected[0]);
    return true;
}

static bool run_tests(Device *device, NativeMiss *miss, Error *err) {
    Program *program;
    return program_build_embedded(device, "engine/self_test.cl", &program, err) &&
           test_vector_sum(program, err) && test_philox(program, err) &&
           natives_measure(device, miss, err);
}

bool device_self_test(Arena *arena, const DeviceInfo *info, NativeMiss *miss, Error *err) {
    Device *device = NULL;
    bool passed = device_open(arena, info, NULL, &device, err) && run_tests(device, miss, err);
    device_close(device);
    return passed;
}
