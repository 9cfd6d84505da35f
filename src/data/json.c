// JSON as Stan reads it: one object of numbers and nested arrays. jansson parses it, but keeps no
// positions and knows neither comments nor a bare NaN, so two passes over the tokens supply those.
#include <ctype.h>
#include <jansson.h>
#include <string.h>
#include <strings.h>

#include "base/files.h"
#include "base/numbers.h"
#include "data/json_pandas.h"

enum { MAX_JSON_BYTES = 500000000 };

// A string, a bare word or number, or one other character.
static size_t token_length(const char *text) {
    if (*text != '"')
        return max_size(1, strcspn(text, "\"[]{},:#/ \t\r\n"));
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

// The words that Python, R and Stan write bare, as JSON spells them. NULL for any other token.
static const char *standard_spelling(const char *token, size_t length) {
    static const char *const words[][2] = {{"NaN", "\"NaN\""},        {"Inf", "\"Inf\""},
                                           {"-Inf", "\"-Inf\""},      {"Infinity", "\"Inf\""},
                                           {"-Infinity", "\"-Inf\""}, {"NA", "null"},
                                           {"true", "true"},          {"false", "false"}};
    for (size_t i = 0; length > 1 && isalpha((unsigned char)token[1]) && i < LENGTH(words); i++)
        if (strlen(words[i][0]) == length && strncasecmp(token, words[i][0], length) == 0)
            return words[i][1];
    return NULL;
}

// Respells those words and drops comments. NULL for a token that stays as it is.
static const char *replacement_of(const char *text, size_t *length) {
    bool is_comment = text[0] == '#' || (text[0] == '/' && text[1] == '/');
    *length = is_comment ? strcspn(text, "\r\n") : token_length(text);
    return is_comment ? "" : standard_spelling(text, *length);
}

// Every value stays on its line.
static const char *standardise(Arena *arena, const char *text, Error *err) {
    Text standard = {.arena = arena};
    const char *unchanged = text; // since the last replacement
    for (size_t length; *text; text += length) {
        const char *replacement = replacement_of(text, &length);
        if (!replacement)
            continue;
        text_append(&standard, unchanged, (size_t)(text - unchanged));
        text_append(&standard, replacement, strlen(replacement));
        unchanged = text + length;
    }
    if (!standard.length && !standard.out_of_memory)
        return unchanged;
    text_append(&standard, unchanged, (size_t)(text - unchanged));
    return text_finish(&standard, err);
}

static const char *key_of(const Array *array) {
    return array->part ? array->part : array->name;
}

static Array *array_with_key(const Input *input, const char *token, size_t length) {
    for (size_t k = 0; k < input->arrays.count; k++) {
        const char *key = key_of(&input->arrays.items[k]);
        if (strlen(key) + 2 == length && memcmp(key, token + 1, length - 2) == 0)
            return &input->arrays.items[k];
    }
    return NULL;
}

// Sets the origin of each array that has a key, and the line of each value where there is room.
static bool find_lines(const Input *input, const char *text, Origin origin, Error *err) {
    bool has_keys = text[strspn(text, " \t\r\n")] == '{', at_key = false;
    Array *array = has_keys ? NULL : input->arrays.items;
    size_t depth = 0, index = 0;
    for (size_t k = 0; k < input->arrays.count; k++)
        input->arrays.items[k].origin =
            (Origin){.file = origin.file, .line = has_keys ? 0 : origin.line};
    for (size_t length; *text; text += length) {
        length = token_length(text);
        origin.line += *text == '\n';
        if (strchr("[]{},", *text)) {
            depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
            at_key = has_keys && depth == 1;
        } else if (*text == '"' && at_key) {
            at_key = false;
            index = 0;
            array = array_with_key(input, text, length);
            if (array && array->origin.line > 0)
                return refuse(err, origin, "%s is repeated; line %d already gives it",
                              key_of(array), array->origin.line);
            if (array)
                array->origin = origin;
        } else if (*text == ':' && depth == 2 && array && array->found && ++index > array->count) {
            return refuse(err, origin, "a key of %s is repeated; give each row its own",
                          key_of(array));
        } else if (!strchr(": \t\r\n", *text) && array && array->lines && index < array->count) {
            array->lines[index++] = origin.line;
        }
    }
    return true;
}

// The shape is that of the first element at each depth; take_values holds the rest to it.
static bool take_shape(const Input *input, Array *array, const json_t *value, Error *err) {
    for (; json_is_array(value); value = json_array_get(value, 0)) {
        if (array->rank == MAX_RANK)
            return refuse(err, array->origin, "%s has more axes than the limit of %d", array->name,
                          MAX_RANK);
        array->shape[array->rank++] = json_array_size(value);
    }
    array->found = true;
    array->is_all_text = true;
    return array_count_values(array, err) && NEW(input->arena, array->numbers, array->count, err);
}

static bool take_value(Arena *arena, Array *array, const json_t *value, size_t index, Error *err) {
    if (json_is_number(value) || json_is_boolean(value)) {
        array->is_all_text = false;
        array->numbers[index] = json_is_true(value) ? 1 : json_number_value(value);
        return true;
    }
    TRY(array->texts || NEW(arena, array->texts, array->count, err));
    array->texts[index] = json_is_null(value) ? "null"
                                              : arena_strndup(arena, json_string_value(value),
                                                              json_string_length(value), err);
    return array->texts[index] != NULL;
}

static bool take_values(Arena *arena, Array *array, const json_t *value, int depth, size_t *index,
                        Error *err) {
    Origin origin = array->origin;
    if (array->lines && *index < array->count && array->lines[*index])
        origin.line = array->lines[*index];
    if (json_is_object(value))
        return refuse(err, origin, "%s holds an object; give numbers, or arrays of them",
                      array->name);
    if (json_is_array(value) != (depth < array->rank))
        return refuse(err, origin, "%s is ragged: it mixes numbers and arrays at one depth",
                      array->name);
    if (depth == array->rank)
        return take_value(arena, array, value, (*index)++, err);
    if (json_array_size(value) != array->shape[depth])
        return refuse(err, origin, "%s is ragged: this row has length %zu, but the first has %zu",
                      array->name, json_array_size(value), array->shape[depth]);
    for (size_t i = 0; i < array->shape[depth]; i++)
        TRY(take_values(arena, array, json_array_get(value, i), depth + 1, index, err));
    return true;
}

// What is named like a size is another thing unless it is one number.
static json_t *value_of(const Input *input, const Array *array, json_t *root) {
    json_t *value = json_is_object(root) ? json_object_get(root, key_of(array)) : root;
    const json_t *only = json_array_size(value) == 1 ? json_array_get(value, 0) : value;
    bool is_scalar = json_is_number(only) || json_is_string(only);
    return array->field || input->is_reference || is_scalar ? value : NULL;
}

static bool take_names(Input *input, json_t *root, Error *err) {
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const char *name = arena_printf(input->arena, err, "%s", json_object_iter_key(at));
        TRY(name && LIST_PUSH(input->arena, &input->names, name, err));
    }
    return true;
}

static bool take_from_pandas(Input *input, Array *array, json_t *columns, Error *err) {
    json_t *rows = pandas_rows(array, columns, err);
    size_t index = 0;
    bool ok = rows && take_shape(input, array, rows, err) &&
              take_values(input->arena, array, rows, 0, &index, err);
    json_decref(rows);
    return ok;
}

// A reference to no member may be to a whole Series or DataFrame, or to several columns.
static bool take_table(Input *input, json_t *root, Error *err) {
    json_t *columns = pandas_columns(input, root, err);
    bool ok = columns && take_from_pandas(input, input->arrays.items, columns, err);
    json_decref(columns);
    return ok;
}

// `first` is the first column that was read from the file, which the others must line up with.
static bool take_column(Input *input, Array *array, json_t *column, json_t **first, Error *err) {
    *first = *first ? *first : column;
    TRY(json_object_size(*first) != json_object_size(column) ||
        pandas_check_index(array, *first, column, err));
    return take_from_pandas(input, array, column, err);
}

static bool take_members(Input *input, json_t *root, const char *text, Origin start, Error *err) {
    Array *first = input->arrays.items, *end = first + input->arrays.count;
    json_t *first_column = NULL;
    for (Array *array = first; array < end; array++) {
        json_t *value = value_of(input, array, root);
        if (json_is_object(value))
            TRY(take_column(input, array, value, &first_column, err));
        else if (value)
            TRY(take_shape(input, array, value, err) &&
                NEW(input->arena, array->lines, array->count, err));
    }
    TRY(find_lines(input, text, start, err));
    for (Array *array = first; array < end; array++) {
        size_t index = 0;
        TRY(!array->lines ||
            take_values(input->arena, array, value_of(input, array, root), 0, &index, err));
    }
    return true;
}

static bool take_arrays(Input *input, json_t *root, const char *text, Origin start, Error *err) {
    Array *first = input->arrays.items;
    bool has_records = input->path && json_is_object(json_array_get(root, 0));
    if (has_records || (!json_is_object(root) && (!input->is_reference || first->part)))
        return refuse(err, start, "expected one object of names, as in {\"y\": [1, 2]}%s",
                      has_records ? "; write a table by columns, and not as a list of records"
                                  : "");
    TRY(take_names(input, root, err));
    TRY(find_lines(input, text, start, err)); // of the keys, since the values have no room yet
    if (input->is_reference && !value_of(input, first, root))
        return take_table(input, root, err);
    return take_members(input, root, text, start, err);
}

// The last token that jansson met in `read` bytes of the standard form of `text`.
static const char *last_token_read(const char *text, size_t read) {
    const char *last = text;
    for (size_t length, passed = 0; *text && passed < read; text += length) {
        const char *replacement = replacement_of(text, &length);
        size_t standard_length = replacement ? strlen(replacement) : length;
        passed += standard_length;
        if (standard_length && !strchr(" \t\r\n", *text))
            last = text;
    }
    return last;
}

// The column has a number only in a whole file, since other text begins within a line.
static bool refuse_syntax(const char *text, Origin origin, bool is_file,
                          const json_error_t *problem, Error *err) {
    const char *token = last_token_read(text, (size_t)problem->position);
    size_t column = 1; // in characters
    for (origin.text = text; text < token; text++) {
        column += (*text & 0xC0) != 0x80;
        if (*text == '\n') {
            origin.line++;
            origin.text = text + 1;
            column = 1;
        }
    }
    origin.column = (int)(token - origin.text);
    if (json_error_code(problem) == json_error_invalid_utf8)
        origin.text = NULL;
    refuse(err, origin, "this is not valid JSON");
    if (is_file)
        error_append(err, " at column %zu", column);
    error_append(err, ": %s", problem->text);
    return false;
}

static bool parse(Arena *scratch, Input *input, const char *written, Origin start, bool is_file,
                  Error *err) {
    const char *text = standardise(scratch, written, err);
    TRY(text);
    json_error_t problem;
    json_t *root = json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &problem);
    if (!root) {
        if (json_error_code(&problem) != json_error_stack_overflow)
            return refuse_syntax(written, start, is_file, &problem, err);
        start.line += problem.line > 0 ? problem.line - 1 : 0;
        return refuse(err, start, "the JSON nests past the limit of %d levels",
                      JSON_PARSER_MAX_DEPTH);
    }
    bool ok = take_arrays(input, root, text, start, err);
    json_decref(root);
    return ok;
}

bool json_read_text(Input *input, const char *text, Origin start, Error *err) {
    Arena scratch = {0};
    bool ok = parse(&scratch, input, text, start, false, err);
    arena_free(&scratch);
    return ok;
}

bool json_read_file(Input *input, Error *err) {
    TRY(file_check_size(input->path, input->bytes, MAX_JSON_BYTES, err));
    Arena scratch = {0};
    const char *text = file_read_text(&scratch, input->path, input->named_at, MAX_JSON_BYTES, err);
    bool ok =
        text && parse(&scratch, input, text, (Origin){.file = input->path, .line = 1}, true, err);
    arena_free(&scratch);
    return ok;
}
