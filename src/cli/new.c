#include "cli/commands.h"

bool command_new(Arena *arena, const Arguments *arguments, Error *err) {
    (void)arena, (void)arguments;
    return fail(err, "new is not built yet");
}
