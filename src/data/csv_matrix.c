// Lays out a whole table as a matrix. Where it can be read in two ways, the user says which.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "config/value.h"
#include "data/csv.h"
#include "data/shape.h"

typedef enum { UNSAID = -1, NO, YES } Answer;

typedef struct {
    const Input *input;
    const Array *array;
    const Sample *sample;
    const Row *first, *above; // the first row with a value, and the row of words above it
    Answer has_header, has_index;
} Matrix;

bool csv_wants_matrix(const Input *input) {
    const char *part = input->is_reference ? input->arrays.items[0].part : "";
    return !part || strncmp(part, "header=", 7) == 0 || strncmp(part, "index=", 6) == 0;
}

static bool read_answers(Matrix *matrix, Error *err) {
    const Input *input = matrix->input;
    StringList items = {0};
    TRY(!matrix->array->part ||
        value_split(input->arena, matrix->array->part, input->named_at, &items, err));
    for (const char **item = items.items; items.count-- > 0; item++) {
        bool truth, is_header = strncmp(*item, "header=", 7) == 0;
        if ((!is_header && strncmp(*item, "index=", 6) != 0) ||
            !parse_truth(strchr(*item, '=') + 1, &truth))
            return refuse(err, input->named_at,
                          "write header= or index= with yes or no, not '%.60s'", *item);
        *(is_header ? &matrix->has_header : &matrix->has_index) = truth;
    }
    return true;
}

// With either decimal mark.
static bool read_number(const char *text, double *number) {
    ShortText copy;
    snprintf(copy.chars, sizeof copy.chars, "%s", text);
    char *comma = strchr(copy.chars, ',');
    if (comma)
        *comma = '.';
    return *text && cell_number(&(Cell){.text = copy.chars}, number);
}

// Whether the row has several cells, and all are numbers but for a row name.
static bool splits_into_numbers(const Row *row) {
    double number;
    for (size_t i = 1; i < row->count; i++)
        TRY(!*row->cells[i].text || read_number(row->cells[i].text, &number));
    return row_filled_width(row) > 1;
}

// The first delimiter that splits the most rows into numbers, or else that splits the last row.
// Spaces must split that too. One column goes to the comma, which may be its decimal mark.
static const Sample *choose_sample(const Sample *samples) {
    const Sample *best = NULL;
    size_t most = 0;
    for (const Sample *sample = samples; sample < samples + DELIMITERS; sample++) {
        const Row *last = sample->rows.items;
        size_t rows = 0;
        for (const Row *row = NULL; (row = sample_next(sample, row)); last = row)
            rows += splits_into_numbers(row);
        bool splits = last && last->count > 1;
        size_t merit = splits ? 3 : sample->delimiter == ',' ? 2 : 1;
        merit += splits || sample->delimiter != ' ' ? 3 * rows : 0;
        if (last && merit > most)
            best = sample, most = merit;
    }
    return best;
}

static bool is_word(const char *text) {
    double number;
    return *text && !looks_like_number(text) && !read_number(text, &number);
}

static bool has_truth(const Row *row) {
    bool truth, any = false;
    for (size_t i = 0; i < row->count; i++)
        any |= parse_truth(row->cells[i].text, &truth);
    return any;
}

// Above rows of numbers "yes,no" is a header, and "Year,2024" a title if it cannot be one of them.
static bool holds_values(const Sample *sample, const Row *row) {
    const Row *next = sample_next(sample, row);
    size_t numbers = row_numbers(row), below = next ? row_numbers(next) : 0;
    if (next && is_word(row->cells[0].text) &&
        (below ? row->count != next->count && numbers + 1 < below
               : row_filled_width(row) < row_filled_width(next)))
        return false;
    return numbers || (has_truth(row) && (!next || has_truth(next)));
}

typedef enum { WHOLE = 1, YEAR = 2, FEW_DECIMALS = 4, MANY_DECIMALS = 8 } Spelling;

// The set of ways in which the row's numbers are spelt.
static unsigned spellings_of(const Row *row, size_t start) {
    unsigned spellings = 0;
    double number;
    for (size_t i = start; i < row->count; i++) {
        const char *mark = strpbrk(row->cells[i].text, ".,eE");
        if (read_number(row->cells[i].text, &number) && isfinite(number))
            spellings |=
                mark ? (strlen(mark) > 3 || strpbrk(mark, "eE") ? MANY_DECIMALS : FEW_DECIMALS)
                     : (number >= 1800 && number < 2200 ? YEAR : WHOLE);
    }
    return spellings;
}

// Whether the numbers are whole where most rows below have fractions, or unlike all of those.
static bool is_spelt_apart(const Sample *sample, const Row *first, size_t start) {
    unsigned own = spellings_of(first, start), below = 0;
    size_t rows = 0, with_fractions = 0;
    for (const Row *row = first; (row = sample_next(sample, row)); rows++) {
        below |= spellings_of(row, start);
        with_fractions += spellings_of(row, start) >= FEW_DECIMALS;
    }
    bool is_unlike = below && !(own & below) && (rows > 1 || own == YEAR);
    if (row_filled_width(first) == start + 1) // one number is a name only as pandas' 0, or a year
        return is_unlike && (own == YEAR || strcmp(first->cells[start].text, "0") == 0);
    return is_unlike || (below && own < FEW_DECIMALS && 2 * with_fractions >= rows);
}

static bool rises(const Row *row, size_t start) {
    double number, previous = -INFINITY;
    for (size_t i = start, end = row_filled_width(row); i < end; i++) {
        TRY(read_number(row->cells[i].text, &number) && number > previous);
        previous = number;
    }
    return true;
}

// Names that are numbers are spelt apart, and rise or are years. Under a row of words, they must be
// years unless those words repeat, as the upper level of a header does.
static bool may_be_names(const Sample *sample, const Row *row, size_t start, const Row *words) {
    TRY(is_spelt_apart(sample, row, start));
    bool repeats = false;
    for (size_t i = start + 1; words && i < row_filled_width(words); i++)
        repeats |= strcmp(words->cells[i].text, words->cells[i - 1].text) == 0;
    return ((!words || repeats) && rises(row, start)) ||
           (row->count > start + 1 && spellings_of(row, start) == YEAR &&
            !(spellings_of(sample_next(sample, row), start) & YEAR));
}

static bool spells(const char *text, size_t count) {
    return is_digits(text) && strtoull(text, NULL, 10) == count;
}

// As pandas names the columns of a plain matrix.
static bool counts_columns(const Row *row, size_t start) {
    for (size_t i = start; i < row->count; i++)
        TRY(spells(row->cells[i].text, i - start));
    return row->count > start;
}

// Whether the first cells from `first` down are all text, or count two or more rows from 0 or 1.
static bool has_row_names(const Sample *sample, const Row *first) {
    bool are_text = true, are_counts = true;
    size_t count = spells(first->cells[0].text, 1);
    for (const Row *row = first; row; row = sample_next(sample, row)) {
        are_text &= is_word(row->cells[0].text) || row_has_quoted_name(row);
        are_counts &= spells(row->cells[0].text, count++);
    }
    return are_text || (are_counts && sample_next(sample, first));
}

// As R writes names. A decimal comma would need the quotes anyway.
static bool is_quoted_apart(const Row *row, const Row *next, size_t start) {
    for (size_t i = start; i < row->count; i++)
        TRY(row->cells[i].is_quoted && !strchr(row->cells[i].text, ','));
    return next && !next->cells[next->count - 1].is_quoted;
}

static bool ask(const Matrix *matrix, const char *doubt, const char *key, Error *err) {
    const char *part = matrix->array->part;
    refuse(err, matrix->first->origin, "%s; ", doubt);
    if (matrix->input->model)
        error_append(err, "say which with @FILE:%s%s%s=yes or %s=no", part ? part : "",
                     part ? "," : "", key, key);
    else
        error_append(err, "give the columns names that start with a letter");
    return false;
}

// Decides whether the first row that holds numbers is the header.
static bool find_header_of_numbers(Matrix *matrix, size_t start, Error *err) {
    const Sample *sample = matrix->sample;
    const Row *row = matrix->first, *next = sample_next(sample, row);
    const Field *field = matrix->array->field;
    bool has_corner = start && !*row->cells[0].text;
    bool is_apart = may_be_names(sample, row, start, NULL);
    bool counts = counts_columns(row, start);
    matrix->has_header = is_quoted_apart(row, next, start) || (has_corner && counts) ||
                         (has_corner && next && !(field && field->marks.missing) &&
                          (is_apart || has_row_names(sample, next)));
    if (matrix->has_header)
        return true;
    if (has_corner)
        return ask(matrix, "this row may be a header above row names, or lack its first value",
                   "header", err);
    bool is_default = counts && row->count > 2 && next && !spells(next->cells[0].text, row->count);
    bool is_named = start && next && rises(row, start) && !has_row_names(sample, row);
    return !(is_apart || is_default || is_named) ||
           ask(matrix, "the numbers in this row may be the columns' names, or values", "header",
               err);
}

// Whether pairs such as 1,5 may be one column with decimal commas: under one name, or as in 1,05.
static bool may_have_decimal_commas(const Matrix *matrix) {
    bool is_likely = false, has_one_name = matrix->above && matrix->above->count == 1;
    for (const Row *row = matrix->first; row; row = sample_next(matrix->sample, row)) {
        TRY(matrix->sample->delimiter == ',' && row->count <= 2 &&
            spellings_of(row, 0) < FEW_DECIMALS);
        const char *decimals = row->count == 2 ? row->cells[1].text : "0";
        TRY(is_digits(decimals) && looks_like_number(row->cells[0].text));
        is_likely |= row->count == 2 && (has_one_name || (decimals[0] == '0' && decimals[1]));
    }
    return is_likely;
}

// Whether the words above are one fewer than the columns: names beside row names, or a title.
static bool lacks_a_name(const Matrix *matrix) {
    return matrix->above && matrix->above->count > 1 &&
           matrix->above->count + 1 == matrix->first->count;
}

// One word is a title, and so are words between spaces unless they are as many as the columns. With
// a name lacking, they are a header only where a title above values would look different.
static bool has_header_above(const Matrix *matrix) {
    const Row *above = matrix->above, *first = matrix->first;
    size_t names = above ? row_filled_width(above) : 0, width = row_filled_width(first);
    char delimiter = matrix->sample->delimiter;
    if (names > 0 && (names == width || (names + 1 == width && row_has_quoted_name(first) &&
                                         above->cells[0].is_quoted)))
        return true;
    if (!lacks_a_name(matrix) || names + 1 != width)
        return names > 1 && delimiter != ' ';
    bool has_space = false, is_number = is_digits(first->cells[0].text);
    for (size_t i = 0; i < names; i++)
        has_space |= strchr(above->cells[i].text, ' ') != NULL;
    if (delimiter == ',') // a cell too many may be a decimal, for which the row is refused
        return !has_row_names(matrix->sample, first);
    return delimiter == '\t' || is_word(first->cells[0].text) ||
           (delimiter == ';' ? is_number && !has_space : above->indent == 1 && !first->indent);
}

static void lay_out_bare(const Matrix *matrix, CsvTable *table) {
    const Row *first = matrix->first;
    *table = (CsvTable){.delimiter = matrix->sample->delimiter,
                        .width = first->count,
                        .width_line = first->origin.line};
    for (const Row *above = matrix->sample->rows.items; above < first; above++)
        if (above->kind != ROW_DOUBTFUL || !row_numbers(above)) // which may be "#DIV/0!,2"
            table->last_header_line = above->origin.line;
    for (const Row *row = first; row; row = sample_next(matrix->sample, row))
        table->filled_width = clamp_size(row_filled_width(row), table->filled_width, table->width);
}

// Decides on a first column that has a name, or no header. Without a model, the shape is known.
static bool find_index(Matrix *matrix, size_t width, Error *err) {
    const Field *field = matrix->array->field;
    const Model *model = matrix->input->model;
    matrix->has_index = NO;
    if (!model || !field || field->rank == 0 || field->marks.category || width < 2 ||
        !matrix->first)
        return true;
    size_t wanted = shape_known_length(model, &field->axes[field->rank - 1], false);
    bool is_doubtful = has_row_names(matrix->sample, matrix->first);
    bool is_short = !matrix->input->table->has_header && lacks_a_name(matrix);
    matrix->has_index = is_short && is_doubtful && wanted + 1 == width;
    is_doubtful |= is_short && is_digits(matrix->first->cells[0].text);
    return wanted == width || matrix->has_index || !is_doubtful ||
           ask(matrix, "the first column may be an index that names the rows, or values", "index",
               err);
}

static bool find_header(Matrix *matrix, const Row **header, Error *err) {
    *header = NULL;
    if (matrix->has_header != NO && may_have_decimal_commas(matrix))
        return refuse(
            err, matrix->first->origin,
            "these may be two columns, or one with decimal commas; for two, write "
            "@FILE:header=no, and for one, name it on the line above and write @FILE:NAME");
    const Row *row = matrix->first;
    size_t start = row->count > 1 && !looks_like_number(row->cells[0].text) && !has_truth(row);
    if (matrix->has_header != NO && has_header_above(matrix) &&
        !may_be_names(matrix->sample, row, start, matrix->above)) {
        *header = matrix->above;
        return true;
    }
    TRY(matrix->has_header != UNSAID || find_header_of_numbers(matrix, start, err));
    if (matrix->has_header == YES) {
        *header = matrix->first;
        matrix->first = sample_next(matrix->sample, *header);
    }
    return true;
}

// pandas reads an empty name back as "Unnamed: 0".
static bool is_unnamed(const CsvCell *name) {
    return !*name->text || strncmp(name->text, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

bool csv_find_matrix(Input *input, const Sample *samples, Error *err) {
    Array *array = input->arrays.items;
    const Sample *sample = choose_sample(samples);
    Matrix matrix = {input, array, sample, .has_header = UNSAID, .has_index = UNSAID};
    TRY(read_answers(&matrix, err));
    while ((matrix.first = sample_next(sample, matrix.above)) &&
           !holds_values(sample, matrix.first))
        matrix.above = matrix.first;
    const Row *header = sample->rows.items;
    if (!matrix.first && (sample->rows.count > 1 || (array->field && array->field->marks.category)))
        return refuse(err, input->named_at,
                      "'%s' does not start with rows of numbers; for a column of labels, write "
                      "@FILE:COLUMN",
                      input->path);
    TRY(!matrix.first || find_header(&matrix, &header, err));
    CsvTable *table = input->table;
    size_t unnamed = 0;
    if (header) {
        size_t shift = sample_lay_out_under(sample, header, table);
        table->filled_width = row_filled_width(header) + shift;
        for (unnamed = shift;
             unnamed < table->filled_width && is_unnamed(&header->cells[unnamed - shift]);)
            unnamed++;
    } else {
        lay_out_bare(&matrix, table);
    }
    TRY(matrix.has_index != UNSAID || unnamed || find_index(&matrix, table->filled_width, err));
    array->found = true;
    array->origin = (matrix.first ? matrix.first : header)->origin;
    for (size_t column = matrix.has_index == NO ? 0 : max_size(unnamed, 1);
         column < table->filled_width; column++)
        TRY(LIST_PUSH(input->arena, &array->columns, column, err));
    return true;
}
