#include "engine/world/stored_genomes.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/committed.h"
#include "store/stack.h"

typedef struct {
    const Genes *genes;
    const char *path, *asked;
    Origin origin;
    const char *group;
    size_t indices[MAX_RANK]; // along the first axes
    int index_count;
    StoredArrayList arrays;
    int rank;      // of the axes that count genomes
    Slab slab;     // along those
    size_t places; // in the slab
} Selection;

static bool parse(Arena *arena, Selection *self, Error *err) {
    const char *rest = self->asked + strcspn(self->asked, "[");
    TRY(self->group = arena_strndup(arena, self->asked, (size_t)(rest - self->asked), err));
    while (rest[0] == '[' && isdigit((unsigned char)rest[1]) && self->index_count < MAX_RANK) {
        char *end;
        self->indices[self->index_count++] = strtoul(rest + 1, &end, 10);
        rest = *end == ']' ? end + 1 : "?";
    }
    return (!*rest && word_among(self->group, "best population generation_best archive front")) ||
           refuse(err, self->origin,
                  "select must be best, population, generation_best, archive or front, with any "
                  "indices after it as in archive[3][0]; not '%.60s'",
                  self->asked);
}

static bool refuse_field(const Selection *self, const Field *field, Error *err) {
    return refuse(err, self->origin,
                  "'%s' has no /%s/%s of this model's shape; keep that run's Genome and [sizes]",
                  self->path, self->group, field->name);
}

static bool find_field(const Selection *self, const Field *field, const StoredArray **found,
                       Error *err) {
    const StoredArray *stored = *found = stored_array_named(&self->arrays, field->name);
    bool fits = stored && stored->field.rank == self->rank + field->rank;
    for (int k = 0; fits && k < field->rank; k++)
        fits = stored->field.axes[self->rank + k].length == field->axes[k].length;
    return fits || refuse_field(self, field, err);
}

static bool find_slab(Selection *self, Error *err) {
    const Field *field = self->genes->items->field;
    const StoredArray *stored = stored_array_named(&self->arrays, field->name);
    if (!stored || stored->field.rank < field->rank)
        return refuse_field(self, field, err);
    self->rank = stored->field.rank - field->rank;
    if (self->index_count > self->rank)
        return refuse(err, self->origin, "the genomes of /%s take at most %d ind%s", self->group,
                      self->rank, self->rank == 1 ? "ex" : "ices");
    self->places = 1;
    for (int k = 0; k < self->rank; k++) {
        const Axis *axis = &stored->field.axes[k];
        bool is_chosen = k < self->index_count;
        if (is_chosen && self->indices[k] >= axis->length)
            return refuse(err, self->origin,
                          "there is no %s in '%s': that index counts from 0 to %zu", self->asked,
                          self->path, axis->length - 1);
        self->slab.start[k] = is_chosen ? self->indices[k] : 0;
        self->places *= self->slab.shape[k] = is_chosen ? 1 : axis->length;
    }
    return true;
}

static bool read_field(Arena *scratch, const Selection *self, const Field *field, double **values,
                       Error *err) {
    const StoredArray *stored;
    Slab slab = self->slab;
    for (int k = 0; k < field->rank; k++)
        slab.shape[self->rank + k] = field->axes[k].length;
    return find_field(self, field, &stored, err) &&
           NEW(scratch, *values, self->places * field->count, err) &&
           reader_read_slab(stored, &slab, SCALAR_DOUBLE, *values, err);
}

// An empty cell has a fitness of NaN, as has a generation whose best an earlier release did not
// keep.
static bool find_gaps(Arena *scratch, const Selection *self, double **fitness, Error *err) {
    return word_among(self->group, "archive generation_best")
               ? read_field(scratch, self, &(Field){.name = "fitness", .count = 1}, fitness, err)
               : NEW(scratch, *fitness, self->places, err);
}

static bool store_gene(const Selection *self, const Gene *gene, double value, char *genome,
                       Error *err) {
    value = gene->field->type == SCALAR_FLOAT ? (float)value : value;
    if (!(value >= gene->lowest && value <= gene->highest) ||
        (!scalar_is_real(gene->field->type) && value != round(value)))
        return refuse(err, self->origin,
                      "/%s/%s in '%s' holds %.7g, which this model's Genome cannot; keep that "
                      "run's bounds and types",
                      self->group, gene->field->name, self->path, value);
    scalar_store(gene->field->type, genome + gene->offset, value);
    return true;
}

static bool copy_field(Arena *scratch, const Selection *self, const Gene *first,
                       const double *fitness, char *genome, Error *err) {
    size_t count = first->field->count;
    double *values;
    TRY(read_field(scratch, self, first->field, &values, err));
    for (size_t place = 0; place < self->places; place++) {
        if (isnan(fitness[place]))
            continue;
        for (size_t i = 0; i < count; i++)
            TRY(store_gene(self, first + i, values[place * count + i], genome, err));
        genome += self->genes->bytes;
    }
    return true;
}

static bool list_group(Reader *reader, Selection *self, Error *err) {
    if (reader_stack(reader)->rank > 0)
        return refuse(err, self->origin,
                      "'%s' is a merge, and select reads one run; name that run's own result",
                      self->path);
    TRY(reader_verify(reader, err) &&
        reader_list_arrays(reader, self->group, 0, &self->arrays, err));
    return self->arrays.count > 0 ||
           refuse(err, self->origin, "'%s' has no /%s%s; select a group that it has", self->path,
                  self->group, reader_is_unfinished(reader) ? " yet" : "");
}

static bool load(Arena *arena, Arena *scratch, Selection *self, Genomes *genomes, Error *err) {
    const Genes *genes = self->genes;
    double *fitness;
    TRY(find_slab(self, err) && find_gaps(scratch, self, &fitness, err));
    for (size_t place = 0; place < self->places; place++)
        genomes->count += !isnan(fitness[place]);
    if (genomes->count == 0)
        return refuse(err, self->origin,
                      "%s is empty in '%s'; select a place whose fitness is not NaN", self->asked,
                      self->path);
    TRY(genomes->bytes = arena_alloc(arena, genomes->count, genes->bytes, err));
    for (const Gene *gene = genes->items; gene < genes->items + genes->count;
         gene += gene->field->count)
        TRY(copy_field(scratch, self, gene, fitness, genomes->bytes, err));
    return true;
}

bool stored_genomes_read(Arena *arena, const Config *config, const Genes *genes, Genomes *genomes,
                         Error *err) {
    Selection self = {genes, config->world.genomes, config->world.select,
                      .origin = config_origin(config, "world.select")};
    Arena scratch = {0};
    Reader *reader = NULL;
    bool is_read = parse(&scratch, &self, err) &&
                   reader_open_even_unfinished(&scratch, self.path, &reader, err) &&
                   list_group(reader, &self, err) && load(arena, &scratch, &self, genomes, err);
    reader_close(reader);
    arena_free(&scratch);
    return is_read;
}
