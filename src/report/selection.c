#include "report/selection.h"

#include <string.h>

#include "base/spelling.h"

// A comma within brackets belongs to a label.
static size_t name_length(const char *names) {
    size_t length = 0;
    for (int depth = 0; names[length] && (depth > 0 || names[length] != ','); length++)
        depth += (names[length] == '[') - (names[length] == ']');
    return length;
}

static bool is_part_of(const Row *row, const char *name) {
    size_t length = strlen(name);
    return strncmp(row->name, name, length) == 0 &&
           (row->name[length] == '\0' || row->name[length] == '[');
}

static bool refuse_name(Arena *arena, const Sheet *sheet, const char *name, Error *err) {
    Nearest nearest = {.wanted = name};
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++) {
        size_t length = strchr(name, '[') ? strlen(row->name) : strcspn(row->name, "[");
        const char *candidate = arena_strndup(arena, row->name, length, err);
        TRY(candidate);
        nearest_offer(&nearest, candidate);
    }
    refuse(err, (Origin){0}, "--fields: the summary has no '%s'", name);
    if (nearest.name)
        error_append(err, "; did you mean '%s'?", nearest.name);
    return false;
}

static bool mark_rows(Arena *arena, const Sheet *sheet, const char *name, bool *is_chosen,
                      Error *err) {
    bool is_known = false;
    for (size_t i = 0; i < sheet->row_count; i++)
        if (is_part_of(&sheet->rows[i], name))
            is_known = is_chosen[i] = true;
    return is_known || refuse_name(arena, sheet, name, err);
}

bool select_rows(Arena *arena, const char *names, Sheet *sheet, Error *err) {
    bool *is_chosen;
    TRY(NEW(arena, is_chosen, sheet->row_count, err));
    do {
        names += strspn(names, " ");
        size_t length = name_length(names);
        const char *name = arena_strndup(arena, names, length, err);
        TRY(name && mark_rows(arena, sheet, name, is_chosen, err));
        names += length;
    } while (*names++);
    size_t kept = 0;
    for (size_t i = 0; i < sheet->row_count; i++)
        if (is_chosen[i])
            sheet->rows[kept++] = sheet->rows[i];
    sheet->row_count = kept;
    return true;
}
