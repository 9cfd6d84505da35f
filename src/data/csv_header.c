// Finds the header of a CSV file, and the wanted columns in it.
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "config/value.h"
#include "data/csv.h"

// A column that is wanted by name.
typedef struct {
    const char *name;
    Array *array;
} Wanted;

typedef struct {
    Wanted *items;
    size_t count, capacity;
    const char **sorted; // the names, in the order of compare_loosely
} WantedList;

typedef struct {
    size_t column, count; // the first that matches, and how many do
    bool loose;
} Match;

// The exact name wins. A size needs it, and so does a column that another field names exactly.
static Match match_column(const Input *input, const Row *header, const Wanted *wanted) {
    Match exact = {0}, loose = {.loose = true};
    for (size_t i = header->count; i-- > 0;)
        if (strcmp(header->cells[i].text, wanted->name) == 0)
            exact = (Match){i, exact.count + 1, false};
    for (size_t i = header->count; !exact.count && wanted->array->field && i-- > 0;)
        if (compare_loosely(header->cells[i].text, wanted->name) == 0 &&
            (input->is_reference || !layout_field(input->layout, header->cells[i].text)))
            loose = (Match){i, loose.count + 1, true};
    return exact.count ? exact : loose;
}

static int by_loose_name(const void *a, const void *b) {
    return compare_loosely(*(const char *const *)a, *(const char *const *)b);
}

// Most rows have no name, which a search shows without trying every name on every cell.
static size_t count_matches(const Input *input, const Row *row, const WantedList *wanted) {
    bool has_any = false;
    for (size_t i = 0; !has_any && i < row->count; i++)
        has_any = bsearch(&row->cells[i].text, wanted->sorted, wanted->count,
                          sizeof *wanted->sorted, by_loose_name);
    size_t matches = 0;
    for (size_t k = 0; has_any && k < wanted->count; k++)
        matches += match_column(input, row, &wanted->items[k]).count > 0;
    return matches;
}

typedef struct {
    const Sample *sample;
    const Row *row;
    size_t merit[3]; // compared in order
} Candidate;

static bool is_better(const Candidate *a, const Candidate *b) {
    for (size_t i = 0; i < LENGTH(a->merit); i++)
        if (a->merit[i] != b->merit[i])
            return a->merit[i] > b->merit[i];
    return false;
}

// Any sentence has spaces, so words between them are a header only above a row of their width.
// Row names add one, and then a lone name is told from a title by their quotes.
static bool fits_below(const Sample *sample, const Row *row) {
    const Row *next = sample_next(sample, row);
    if (!next)
        return sample->rows.count == 1;
    return row->count == 1 ? next->count == 2 && next->cells[0].is_quoted
                           : next->count == row->count || next->count == row->count + 1;
}

// The header is the row with the most wanted names, then the widest, then the first. A comment, as
// NumPy writes the header, comes second to any other row with one of them.
static void offer_headers(const Input *input, const WantedList *wanted, const Sample *sample,
                          Candidate *best) {
    const Row *first_values = sample_next(sample, NULL);
    bool by_space = sample->delimiter == ' ', had_matches = best->merit[1] > 0;
    for (size_t i = 0; i < sample->rows.count; i++) {
        const Row *row = &sample->rows.items[i];
        size_t matches = count_matches(input, row, wanted);
        bool is_comment = row->kind != ROW_VALUES, is_later = first_values && row > first_values;
        if ((is_comment && matches == 0) ||
            (is_later && (is_comment || row_numbers(row)) && matches < 2) ||
            (by_space && (!fits_below(sample, row) || (had_matches && row->count > 1))))
            continue;
        Candidate candidate = {sample,
                               row,
                               {matches > 0 && !is_comment, matches,
                                row_filled_width(row) + (by_space && row->count == 1)}};
        if (!best->sample || is_better(&candidate, best))
            *best = candidate;
    }
}

static bool list_wanted(Arena *arena, const Input *input, WantedList *wanted, Error *err) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        Array *array = &input->arrays.items[k];
        StringList names = {0};
        TRY(value_split(input->arena, array->part ? array->part : array->name, input->named_at,
                        &names, err));
        for (size_t i = 0; i < names.count; i++)
            TRY(LIST_PUSH(arena, wanted, ((Wanted){names.items[i], array}), err));
    }
    TRY(NEW(arena, wanted->sorted, wanted->count, err));
    for (size_t k = 0; k < wanted->count; k++)
        wanted->sorted[k] = wanted->items[k].name;
    qsort(wanted->sorted, wanted->count, sizeof *wanted->sorted, by_loose_name);
    return true;
}

static bool take_column(Input *input, const Row *header, size_t shift, const Wanted *wanted,
                        Error *err) {
    Match match = match_column(input, header, wanted);
    if (match.count == 0)
        return !input->is_reference || input_refuse_name(input, wanted->name, err);
    if (match.count > 1 && wanted->array->field)
        return refuse(err, header->origin, "%zu columns are named %s; rename all but one",
                      match.count, wanted->name);
    Array *array = wanted->array;
    array->found = true;
    array->found_loosely = match.loose;
    array->origin = header->origin;
    return LIST_PUSH(input->arena, &array->columns, match.column + shift, err);
}

// Whether the rows have numbers in the same columns, and one in a column that is read.
static bool is_like_values(const Input *input, const Row *row, const Row *values) {
    TRY(row->count == values->count);
    for (size_t i = 0; i < row->count; i++)
        TRY(!*values->cells[i].text ||
            looks_like_number(row->cells[i].text) == looks_like_number(values->cells[i].text));
    for (size_t k = 0; k < input->arrays.count; k++) {
        const Array *array = &input->arrays.items[k];
        for (size_t i = 0; i < array->columns.count; i++)
            if (array->columns.items[i] < row->count &&
                looks_like_number(row->cells[array->columns.items[i]].text))
                return true;
    }
    return false;
}

// Sorting a file can leave values above its header, and a file may hold two tables with the same
// names. Neither is a title.
static bool check_titles(const Input *input, const WantedList *wanted, const Candidate *header,
                         Error *err) {
    const Sample *sample = header->sample;
    const Row *names = header->row, *first = sample_next(sample, names), *above = NULL;
    size_t matches = header->merit[1];
    for (const Row *row = NULL; matches && first && (row = sample_next(sample, row)) < names;) {
        bool has_own_header = above && above->count == row->count && row_numbers(row) &&
                              count_matches(input, above, wanted) == matches;
        if (has_own_header || is_like_values(input, row, first))
            return refuse(err, row->origin,
                          "this row looks like values, but the header is on line %d; keep one "
                          "table with its header on top, or put # and a space before a title",
                          names->origin.line);
        above = row;
    }
    return true;
}

bool csv_find_named(Arena *scratch, Input *input, const Sample *samples, Error *err) {
    WantedList wanted = {0};
    Candidate best = {0};
    TRY(list_wanted(scratch, input, &wanted, err));
    for (size_t i = 0; i < DELIMITERS; i++)
        offer_headers(input, &wanted, &samples[i], &best);
    if (!best.sample)
        return refuse(err, (Origin){.file = input->path}, "the file has no rows");
    const Row *header = best.row;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = arena_printf(input->arena, err, "%s", header->cells[i].text);
        TRY(name && (!*name || LIST_PUSH(input->arena, &input->names, name, err)));
    }
    size_t shift = sample_lay_out_under(best.sample, header, input->table);
    for (size_t k = 0; k < wanted.count; k++)
        TRY(take_column(input, header, shift, &wanted.items[k], err));
    return check_titles(input, &wanted, &best, err);
}
