#include "cli/commands.h"

bool command_report(Arena *arena, const Arguments *arguments, Error *err) {
    (void)arena, (void)arguments;
    return fail(err, "report is not built yet");
}
