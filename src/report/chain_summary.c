#include "report/kinds.h"

bool summarise_chain(Arena *arena, Reader *reader, SummaryOptions options, FILE *out, Error *err) {
    return summarise_posterior(arena, reader, options, out, err);
}
