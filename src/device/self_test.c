#include "device/self_test.h"

#include <string.h>

#include "base/numbers.h"
#include "device/program.h"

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

// The kernel reads `bytes` and writes its answers over them.
static bool run_in_place(Device *device, Program *program, const char *name, size_t items,
                         void *values, size_t bytes, Error *err) {
    Kernel *kernel;
    Buffer *buffer;
    BufferRequest request = {&buffer, (double)bytes, "the test"};
    TRY(program_kernel(program, name, &kernel, err));
    TRY(device_allocate(device, &request, 1, (Origin){0}, err));
    TRY(buffer_write(buffer, 0, bytes, values, err));
    TRY(kernel_launch(kernel, (Grid){items, 1}, &BUFFER_ARGUMENT(buffer), 1, err));
    return buffer_read(buffer, 0, bytes, values, err);
}

static bool test_vector_sum(Device *device, Program *program, Error *err) {
    float vectors[2][VECTOR_LENGTH];
    for (int i = 0; i < VECTOR_LENGTH; i++) {
        vectors[0][i] = (float)i;
        vectors[1][i] = (float)(i * i);
    }
    TRY(run_in_place(device, program, "simrun_add_vectors", VECTOR_LENGTH, vectors, sizeof vectors,
                     err));
    for (int i = 0; i < VECTOR_LENGTH; i++)
        if (vectors[0][i] != (float)(i + i * i))
            return fail(err, "the vector sum gave %d + %d = %g", i, i * i, vectors[0][i]);
    return true;
}

static bool test_philox(Device *device, Program *program, Error *err) {
    uint32_t words[LENGTH(known_answers)][6];
    for (size_t i = 0; i < LENGTH(words); i++)
        memcpy(words[i], known_answers[i].counter_and_key, sizeof words[i]);
    TRY(run_in_place(device, program, "simrun_run_philox", LENGTH(words), words, sizeof words,
                     err));
    for (size_t i = 0; i < LENGTH(words); i++)
        if (memcmp(words[i], known_answers[i].expected, sizeof known_answers[i].expected) != 0)
            return fail(err, "Philox gave a block that starts %08x where it should start %08x",
                        words[i][0], known_answers[i].expected[0]);
    return true;
}

static bool run_tests(Arena *arena, const DeviceInfo *info, Device *device, Error *err) {
    Source source = source_new(arena);
    source_include(&source, "engine/self_test.cl");
    Text text = {.arena = arena};
    program_write_options(info, (Dialect){SCALAR_FLOAT, SPACE_PRIVATE}, &text);
    const char *options = text_finish(&text, err);
    Program *program;
    return options && program_build(device, &source, options, &program, err) &&
           test_vector_sum(device, program, err) && test_philox(device, program, err);
}

bool device_self_test(Arena *arena, const DeviceInfo *info, Error *err) {
    Device *device = NULL;
    bool passed =
        device_open(arena, info, NULL, &device, err) && run_tests(arena, info, device, err);
    device_close(device);
    return passed;
}
