#include "engine/world/genome_file.h"

#include <string.h>
#include <sys/stat.h>

#include "data/input.h"
#include "data/shape.h"
#include "engine/world/stopped_genomes.h"
#include "engine/world/stored_genomes.h"
#include "store/committed.h"

typedef struct {
    const Genes *genes;
    Genomes *genomes;
    Input input; // has an array for each field, or one table of all genes
} Loader;

static const Gene *first_gene(const Genes *genes, const Field *field) {
    const Gene *gene = genes->items;
    while (gene->field != field)
        gene += gene->field->count;
    return gene;
}

static bool read_fields(Loader *loader, const char *group, Error *err) {
    Input *input = &loader->input;
    input->arrays.count = 0;
    for (size_t i = 0; i < input->layout->fields.count; i++) {
        const Field *field = &input->layout->fields.items[i];
        if (field->count == 0)
            continue;
        Array array = {.name = field->name, .field = field};
        TRY(!group || (array.part = arena_printf(input->arena, err, "%s/%s", group, field->name)));
        TRY(LIST_PUSH(input->arena, &input->arrays, array, err));
    }
    return input_read_file(input, err);
}

static bool is_result(const Input *input) {
    for (size_t i = 0; i < input->names.count; i++)
        if (strcmp(input->names.items[i], "best/fitness") == 0)
            return true;
    return false;
}

static bool needs_whole_table(const Loader *loader) {
    const Input *input = &loader->input;
    bool any_named = false;
    for (size_t i = 0; i < input->arrays.count; i++)
        any_named |= input->arrays.items[i].found;
    return input->table && (loader->genes->count > input->arrays.count || !any_named);
}

// Columns go by position here, so a header that says otherwise is a mistake.
static bool check_header(const Loader *loader, const Input *named, Error *err) {
    const Array *table = loader->input.arrays.items;
    for (size_t i = 0; i < named->arrays.count; i++) {
        const Array *array = &named->arrays.items[i];
        size_t place = (size_t)(first_gene(loader->genes, array->field) - loader->genes->items);
        if (array->found && array->columns.items[0] != table->columns.items[place])
            return refuse(err, array->origin,
                          "the columns follow the order of Genome, so %s must be column %zu",
                          array->name, place + 1);
    }
    return true;
}

static bool read_whole_table(Loader *loader, Error *err) {
    Input *input = &loader->input, named = *input;
    *input = (Input){.arena = named.arena,
                     .layout = named.layout,
                     .path = named.path,
                     .named_at = named.named_at,
                     .is_reference = true};
    Array wanted = {.name = "the table", .field = loader->genes->items->field};
    TRY(LIST_PUSH(input->arena, &input->arrays, wanted, err) && input_read_file(input, err));
    const Array *table = input->arrays.items;
    if (table->shape[1] != loader->genes->count)
        return refuse(err, table->origin,
                      "a row has %zu numbers, but a Genome has %zu; give each genome one row",
                      table->shape[1], loader->genes->count);
    loader->genomes->count = table->shape[0];
    return check_header(loader, &named, err);
}

// An array with the field's own shape is one genome. Otherwise its first axis counts genomes.
static bool count_genomes(const Array *array, size_t *count, Error *err) {
    const Field *field = array->field;
    Array one = *array;
    *count = 1;
    if (array->rank > field->rank || array->shape_kind == SHAPE_TABLE) {
        *count = array->shape[0];
        one.count /= *count;
        memmove(one.shape, one.shape + 1, --one.rank * sizeof *one.shape);
    }
    if (shape_fit_rank(&one, err) && shape_check(&one, err))
        return true;
    error_append(err, " for each genome; check [sizes]");
    return false;
}

static bool check_fields(Loader *loader, Error *err) {
    const Input *input = &loader->input;
    for (size_t i = 0; i < input->arrays.count; i++) {
        const Array *array = &input->arrays.items[i];
        size_t count;
        TRY(array->found || input_refuse_name(input, array->part ? array->part : array->name, err));
        TRY(count_genomes(array, &count, err));
        if (i > 0 && count != loader->genomes->count)
            return refuse(err, array->origin, "the number of genomes is %zu in %s, but %zu in %s",
                          count, array->name, loader->genomes->count, input->arrays.items->name);
        loader->genomes->count = count;
    }
    return true;
}

static bool check_bounds(const Gene *gene, const Cell *cell, const char *genome, Error *err) {
    double value = scalar_load(gene->field->type, genome + gene->offset);
    if (value >= gene->lowest && value <= gene->highest)
        return true;
    bool is_low = value < gene->lowest;
    cell_refuse(cell, gene->field, gene->element, err);
    error_append(err, ", but it must be at %s %.7g", is_low ? "least" : "most",
                 is_low ? gene->lowest : gene->highest);
    return false;
}

static bool store(void *context, const Array *array, size_t index, const Cell *cell, Error *err) {
    const Loader *loader = context;
    size_t each = array->count / loader->genomes->count, number = index / each;
    const Gene *gene = first_gene(loader->genes, array->field) + index % each;
    char *genome = loader->genomes->bytes + number * loader->genes->bytes;
    if (cell_store(cell, gene->field, gene->element, genome, err) &&
        check_bounds(gene, cell, genome, err))
        return true;
    error_append(err, " (genome %zu)", number);
    return false;
}

// Another program's file may have the same layout.
static bool check_undamaged(const Input *input, Error *err) {
    Error ignored;
    Reader *reader = NULL;
    bool ok =
        !reader_open(input->arena, input->path, &reader, &ignored) || reader_verify(reader, err);
    reader_close(reader);
    return ok;
}

static bool load(Arena *arena, Loader *loader, Error *err) {
    TRY(read_fields(loader, NULL, err));
    TRY(!is_result(&loader->input) ||
        (check_undamaged(&loader->input, err) && read_fields(loader, "best", err)));
    TRY(needs_whole_table(loader) ? read_whole_table(loader, err) : check_fields(loader, err));
    loader->genomes->bytes = arena_alloc(arena, loader->genomes->count, loader->genes->bytes, err);
    return loader->genomes->bytes && input_scan(&loader->input, store, loader, err);
}

bool genome_file_read(Arena *arena, const Config *config, const Genes *genes, Genomes *genomes,
                      Error *err) {
    *genomes = (Genomes){0};
    Origin origin = config_origin(config, "world.genomes");
    if (!config->world.genomes)
        return !config->world.select ||
               refuse(err, config_origin(config, "world.select"),
                      "select chooses among the genomes of a result; name it in [world] genomes");
    if (genes->count == 0)
        return refuse(err, origin, "the model has no Genome to read; remove this line");
    if (config->world.select)
        return stored_genomes_read(arena, config, genes, genomes, err);
    struct stat status;
    if (stat(config->world.genomes, &status) == 0 && S_ISDIR(status.st_mode))
        return stopped_genomes_read(arena, config, genes, genomes, err);
    Arena scratch = {0};
    Input input = {.arena = &scratch,
                   .layout = genes->layout,
                   .path = config->world.genomes,
                   .named_at = origin};
    bool loaded = load(arena, &(Loader){genes, genomes, input}, err);
    arena_free(&scratch);
    return loaded;
}
