#include "engine/posterior/lineage.h"

#include <math.h>
#include <string.h>

static bool begin(Lineage *lineage, Chains *chains, Error *err) {
    if (lineage->founders)
        return true;
    TRY(NEW(chains->job->arena, lineage->founders, chains->plan.chains, err));
    for (uint32_t i = 0; i < chains->plan.chains; i++)
        lineage->founders[i] = i;
    return true;
}

bool lineage_follow(Lineage *lineage, Chains *chains, Error *err) {
    Share share = chains->share;
    Arena scratch = {0};
    uint32_t *parents;
    size_t size = sizeof *parents;
    bool read = begin(lineage, chains, err) && NEW(&scratch, parents, chains->plan.chains, err) &&
                buffer_read(chains->parents, 0, share.count * size, parents + share.first, err) &&
                cluster_gather_everywhere(share, size, parents, err);
    for (size_t i = 0; read && i < chains->plan.chains; i++)
        parents[i] = lineage->founders[parents[i]];
    if (read)
        memcpy(lineage->founders, parents, chains->plan.chains * size);
    arena_free(&scratch);
    return read;
}

// Systematic resampling keeps the particles in order, so each family is one run.
bool lineage_kinship(Lineage *lineage, Chains *chains, double *kinship, Error *err) {
    size_t count = chains->plan.chains;
    TRY(begin(lineage, chains, err));
    *kinship = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && lineage->founders[end] == lineage->founders[first])
            end++;
        *kinship += pow((double)(end - first) / (double)count, 2);
    }
    return true;
}

// A state from before the first resampling has no founders.
bool lineage_keep(Lineage *lineage, Chains *chains, Snapshot *snapshot, Error *err) {
    bool is_kept = lineage->founders != NULL;
    TRY(!snapshot->is_loading || snapshot_has(snapshot, "founders", &is_kept, err));
    return !is_kept || (begin(lineage, chains, err) &&
                        keep_bytes(snapshot, "founders", lineage->founders,
                                   chains->plan.chains * sizeof *lineage->founders, err));
}
