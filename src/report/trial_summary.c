#include "report/kinds.h"

bool summarise_trial(Arena *arena, Reader *reader, SummaryOptions options, FILE *out, Error *err) {
    (void)arena, (void)reader, (void)options, (void)out;
    return refuse(err, (Origin){0}, "this version of simrun cannot summarise trial results");
}
