#include "cli/commands.h"
#include "device/self_test.h"

static void print_natives(const DeviceInfo *info, const NativeMiss *miss) {
    bool are_used = info->has_bounded_natives || (info->is_gpu && !miss->name);
    if (miss->name)
        printf("  %s(%.9g) gave %.9g instead of %.9g", miss->name, miss->x, miss->result,
               miss->exact);
    else
        printf("  The native_ functions are accurate");
    puts(are_used       ? "; simrun uses native_ functions in single precision"
         : info->is_gpu ? "; simrun uses the slower standard functions here"
                        : "; simrun uses native_ functions only on a GPU");
}

static bool test_all(Arena *arena, const Catalog *catalog, Error *err) {
    size_t failures = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        for (size_t k = 0; k < catalog->items[i].devices.count; k++) {
            const DeviceInfo *info = &catalog->items[i].devices.items[k];
            NativeMiss miss;
            bool passed = device_self_test(arena, info, &miss, err);
            printf("platform %zu, device %zu: %s%s\n", i, k, passed ? "passed " : "FAILED: ",
                   passed ? "the vector sum and Philox's known answers" : err->message);
            if (passed)
                print_natives(info, &miss);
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
