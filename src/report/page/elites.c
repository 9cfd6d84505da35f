// An archive as heat maps, and a front as its points.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "report/page/plots.h"
#include "store/pieces.h"

enum { MOST_MAPS = 6, WIDEST_MAP = 200, MOST_OBJECTIVES = 4, MOST_POINTS = 4000 };

// The root attribute has a line for each: its name, and after tabs a descriptor's bounds.
static bool read_lines(Arena *arena, Reader *reader, const char *attribute, StringList *lines,
                       Error *err) {
    const char *text = "";
    char *rest;
    TRY(reader_get_text(reader, attribute, &text, err) &&
        (rest = arena_printf(arena, err, "%s", text)));
    for (const char *line; (line = strsep(&rest, "\n")) && *line;)
        TRY(LIST_PUSH(arena, lines, line, err));
    return true;
}

// The highest fitness over all other descriptors, and over cells that share a pixel.
typedef struct {
    int x, y; // descriptors; y is x if there is only one
    size_t width, height;
    double *best; // [height][width]
} Map;

static void add_piece(const Map *map, const Pieces *pieces, const double *values) {
    for (size_t i = 0; i < pieces->count; i++) {
        size_t cell[MAX_READ_RANK] = {0}, rest = i;
        for (int k = pieces->rank - 1; k >= 0; rest /= pieces->slab.shape[k--])
            cell[k] = pieces->slab.start[k] + rest % pieces->slab.shape[k];
        size_t column = cell[map->x] * map->width / pieces->lengths[map->x];
        size_t row = cell[map->y] * map->height / pieces->lengths[map->y];
        map->best[row * map->width + column] =
            fmax(map->best[row * map->width + column], values[i]);
    }
}

static bool write_map(Arena *scratch, const StoredArray *fitness, Map map, size_t side, Page *page,
                      Error *err) {
    size_t shape[MAX_READ_RANK];
    stored_array_shape(fitness, shape);
    map.width = min_size(shape[map.x], side);
    map.height = map.y == map.x ? 1 : min_size(shape[map.y], side);
    Pieces pieces = pieces_of(fitness->field.rank, shape);
    double *values;
    TRY(NEW(scratch, map.best, map.width * map.height, err) &&
        NEW(scratch, values, pieces.count, err));
    for (size_t i = 0; i < map.width * map.height; i++)
        map.best[i] = NAN;
    for (; pieces.count; pieces_advance(&pieces)) {
        TRY(reader_read_slab(fitness, &pieces.slab, SCALAR_DOUBLE, values, err));
        add_piece(&map, &pieces, values);
    }
    page_open(page, NULL, '{');
    page_numbers(page, "axes", (double[]){map.x, map.y}, 2);
    page_number(page, "width", (double)map.width);
    page_series(page, "best", map.best, map.width * map.height);
    page_close(page, '}');
    return true;
}

static bool write_descriptor(Arena *arena, const char *line, size_t cells, Page *page, Error *err) {
    size_t length = strcspn(line, "\t");
    const char *name = arena_strndup(arena, line, length, err);
    char *rest;
    TRY(name);
    double low = strtod(line + length, &rest), high = strtod(rest, NULL);
    page_open(page, NULL, '{');
    page_text(page, "name", name, NAME_BYTES);
    page_numbers(page, "range", (double[]){low, high}, 2);
    page_number(page, "cells", (double)cells);
    page_close(page, '}');
    return true;
}

static bool write_maps(const StoredArray *fitness, Page *page, Error *err) {
    int rank = fitness->field.rank;
    size_t left = clamp_size((size_t)(rank * (rank - 1) / 2), 1, MOST_MAPS);
    size_t pixels = page_room(page) / 4 / left / CODE_BYTES;
    size_t side = clamp_size((size_t)sqrt((double)pixels), 2, WIDEST_MAP);
    page_open(page, "maps", '[');
    for (int y = rank > 1; y < rank; y++) {
        for (int x = 0; (x < y || rank == 1) && left > 0; x++, left--) {
            Arena scratch = {0};
            bool is_written = write_map(&scratch, fitness, (Map){.x = x, .y = y}, side, page, err);
            arena_free(&scratch);
            TRY(is_written);
        }
    }
    page_close(page, ']');
    return true;
}

static bool write_archive(Arena *arena, Reader *reader, Page *page, Error *err) {
    StoredArrayList arrays;
    StringList lines = {0};
    TRY(reader_list_arrays(reader, "archive", 0, &arrays, err) &&
        read_lines(arena, reader, "descriptors", &lines, err));
    const StoredArray *fitness = stored_array_named(&arrays, "fitness");
    if (!fitness || lines.count == 0 || lines.count != (size_t)fitness->field.rank)
        return true;
    page_open(page, "archive", '{');
    page_open(page, "descriptors", '[');
    for (size_t k = 0; k < lines.count; k++)
        TRY(write_descriptor(arena, lines.items[k], fitness->field.axes[k].length, page, err));
    page_close(page, ']');
    TRY(write_maps(fitness, page, err));
    page_close(page, '}');
    return true;
}

// Writes nothing if the array has no element of that name.
static bool write_objective(Arena *arena, const StoredArray *stored, const char *name, size_t room,
                            Page *page, Error *err) {
    size_t all = stored->leading[0], shown = min_size(all, room);
    for (size_t i = 0; i < stored->field.count; i++) {
        const char *own = field_element_name(arena, &stored->field, i, err);
        double *values;
        TRY(own);
        if (strcmp(own, name) != 0)
            continue;
        TRY(NEW(arena, values, all, err) &&
            reader_read_element(stored, (Slab){.shape = {all}}, 1, i, values, err));
        for (size_t k = 0; k < shown; k++)
            values[k] = values[spaced_index(k, shown, all)];
        page_open(page, NULL, '{');
        page_text(page, "name", name, NAME_BYTES);
        page_series(page, "values", values, shown);
        page_close(page, '}');
    }
    return true;
}

static bool write_front(Arena *arena, Reader *reader, Page *page, Error *err) {
    StoredArrayList arrays;
    StringList names = {0};
    TRY(reader_list_arrays(reader, "front", 1, &arrays, err) &&
        read_lines(arena, reader, "objectives", &names, err));
    if (arrays.count == 0 || names.count == 0)
        return true;
    size_t room = clamp_size(page_room(page) / 4 / MOST_OBJECTIVES / CODE_BYTES, 2, MOST_POINTS);
    page_open(page, "front", '{');
    page_number(page, "all_points", (double)arrays.items[0].leading[0]);
    page_number(page, "all_objectives", (double)names.count);
    page_open(page, "objectives", '[');
    for (size_t k = 0; k < min_size(names.count, MOST_OBJECTIVES); k++) {
        const char *name = names.items[k];
        const char *field = arena_strndup(arena, name, strcspn(name, "["), err);
        TRY(field);
        const StoredArray *stored = stored_array_named(&arrays, field);
        TRY(!stored || write_objective(arena, stored, name, room, page, err));
    }
    page_close(page, ']');
    page_close(page, '}');
    return true;
}

bool plot_elites(Arena *arena, Reader *reader, Page *page, Error *err) {
    return write_archive(arena, reader, page, err) && write_front(arena, reader, page, err);
}
