#include "cli/commands.h"

bool command_merge(Arena *arena, const Arguments *arguments, Error *err) {
    (void)arena, (void)arguments;
    return fail(err, "merge is not built yet");
}
