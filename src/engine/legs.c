#include "engine/legs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/embedded.h"
#include "base/log.h"

static const char *numerics_of_this_release(void) {
    static char text[32];
    if (*text)
        return text;
    uint64_t hash = 0;
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        hash = XXH3_64bits_withSeed(file->text, strlen(file->text), hash);
    snprintf(text, sizeof text, "%d-%08" PRIx64, NUMERICS_REVISION, hash >> 32);
    return text;
}

Leg leg_of_this_release(const char *device, const char *driver) {
    return (Leg){PACKAGE_VERSION, numerics_of_this_release(), device, driver};
}

bool leg_is_of_this_release(const Leg *leg) {
    Leg now = leg_of_this_release(leg->device, leg->driver);
    return leg_equals(leg, &now);
}

bool leg_equals(const Leg *leg, const Leg *other) {
    return strcmp(leg->version, other->version) == 0 &&
           strcmp(leg->numerics, other->numerics) == 0 && strcmp(leg->device, other->device) == 0 &&
           strcmp(leg->driver, other->driver) == 0;
}

const char *legs_append(Arena *arena, const char *legs, size_t first, const Leg *leg, Error *err) {
    return arena_printf(arena, err, "%s%zu\t%s\t%s\t%s\t%s\n", legs, first, leg->version,
                        leg->numerics, leg->device, leg->driver);
}

void leg_announce(const Leg *before, const Leg *now) {
    static const char consequence[] = "the numbers from here on differ from an unbroken run's";
    if (strcmp(before->device, now->device) != 0)
        log_fact("This run was on %s before, so %s", before->device, consequence);
    else if (strcmp(before->driver, now->driver) != 0)
        log_fact("This run had the driver %s before, so %s", before->driver, consequence);
    else
        log_fact("This run was made by simrun %s (numerics %s) before, so %s", before->version,
                 before->numerics, consequence);
}
