#include "cli/commands.h"
#include "device/self_test.h"

static bool test_all(Arena *arena, const Catalog *catalog, Error *err) {
    size_t failures = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        for (size_t k = 0; k < catalog->items[i].devices.count; k++) {
            bool passed = device_self_test(arena, &catalog->items[i].devices.items[k], err);
            printf("platform %zu, device %zu: %s%s\n", i, k, passed ? "passed " : "FAILED: ",
                   passed ? "the vector sum and Philox's known answers" : err->message);
            failures += !passed;
        }
    }
    return failures == 0 || fail(err, "the test failed on %zu of the devices", failures);
}

bool command_devices(Arena *arena, const Arguments *arguments, Error *err) {
    if (arguments->words.count)
        return refuse_usage(err, "devices does not take", arguments->words.items[0]);
    Catalog catalog;
    TRY(catalog_read(arena, &catalog, err));
    Text text = {.arena = arena};
    catalog_describe(&catalog, &text);
    const char *list = text_finish(&text, err);
    TRY(list);
    puts(list);
    return !(arguments->flags & FLAG_TEST) || test_all(arena, &catalog, err);
}
