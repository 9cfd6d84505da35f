#include "engine/world/stopped_genomes.h"

#include <string.h>

#include "base/numbers.h"
#include "store/format_1.h"

static bool is_within_bounds(const Genes *genes, const char *genome) {
    for (const Gene *gene = genes->items; gene < genes->items + genes->count; gene++) {
        double value = scalar_load(gene->field->type, genome + gene->offset);
        TRY(value >= gene->lowest && value <= gene->highest);
    }
    return true;
}

// The optimizer's own members would not do: they are shares of ranges that may have changed.
static bool take_winners(Arena *arena, Checkpoint *checkpoint, const Config *config,
                         const Genes *genes, Genomes *genomes, Error *err) {
    Origin origin = config_origin(config, "world.genomes");
    const char *folder = config->world.genomes;
    Blob winners, fitness;
    TRY(checkpoint_format(checkpoint) == 1
            ? format_1_take_winners(checkpoint, &winners, &fitness, err)
            : checkpoint_take(checkpoint, "winner_genomes", &winners, err) &&
                  checkpoint_take(checkpoint, "winner_fitness", &fitness, err));
    size_t stored = fitness.count / sizeof(double), room = config->evolve.population;
    if (stored == 0)
        return refuse(err, origin, "%s holds no finished generation; remove this line", folder);
    if (winners.count != stored * genes->bytes)
        return refuse(err, origin,
                      "a genome in %s takes %zu bytes, but this model's takes %zu; keep that run's "
                      "Genome, [sizes] and [device] precision",
                      folder, winners.count / stored, genes->bytes);
    genomes->count = room ? min_size(room, stored) : stored;
    TRY(genomes->bytes = arena_alloc(arena, genomes->count, genes->bytes, err));
    for (size_t i = 0; i < genomes->count; i++) {
        char *genome = genomes->bytes + i * genes->bytes;
        memcpy(genome, winners.bytes + (stored - 1 - i) * genes->bytes, genes->bytes);
        if (!is_within_bounds(genes, genome))
            return refuse(err, origin,
                          "a genome in %s is outside this model's bounds; keep that run's Genome",
                          folder);
    }
    return true;
}

bool stopped_genomes_read(Arena *arena, const Config *config, const Genes *genes, Genomes *genomes,
                          Error *err) {
    Workplace place;
    TRY(workplace_name(arena, config->world.genomes, &place, err));
    const char *path = checkpoint_find(&place).path;
    if (!path)
        return refuse(err, config_origin(config, "world.genomes"),
                      "%s has no whole checkpoint; name a file, or a stopped run's .part folder",
                      config->world.genomes);
    Checkpoint *checkpoint = NULL;
    bool is_read = checkpoint_open(arena, path, &checkpoint, err) &&
                   take_winners(arena, checkpoint, config, genes, genomes, err);
    checkpoint_close(checkpoint);
    return is_read;
}
