#include "report/summary.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "report/comparison_table.h"
#include "report/selection.h"

static bool print_table(Arena *arena, const Digest *digest, FILE *out, Error *err) {
    Sheet sheet = digest->sheet;
    sheet.columns = digest->table_columns;
    if (digest->verdict)
        fprintf(out, "%s\n\n", digest->verdict);
    TRY(sheet_print_table(arena, &sheet, digest->cell_text, out, err));
    if (digest->all_rows > sheet.row_count)
        fprintf(out, "... and %zu more; `simrun summary` lists them all\n",
                digest->all_rows - sheet.row_count);
    fprintf(out, "\n%s", digest->footer.chars);
    return true;
}

static bool finish_printing(FILE *out, Error *err) {
    return (fflush(out) == 0 && !ferror(out)) ||
           fail(err, "cannot write the summary: %s", strerror(errno));
}

// A plain result is one layer, which has no name.
typedef struct {
    const char *path;
    SummaryOptions options;
    FILE *out;
    size_t layer, layers;
    size_t printed; // layers so far; those without a run are passed over
    uint64_t missing_tasks;
    Arena arena;         // outlasts the layers
    const char *columns; // of the first layer, in CSV
} Printer;

typedef struct {
    Arena arena;
    Reader *reader;
    const Stack *stack;
    const char *name;
    bool is_best_seed;
    Digest digest;
} Layer;

static bool open_layer(Printer *printer, Layer *layer, Error *err) {
    TRY(reader_open_even_unfinished(&layer->arena, printer->path, &layer->reader, err));
    layer->stack = reader_stack(layer->reader);
    printer->layers = stack_layers(layer->stack);
    return reader_select_filled(layer->reader, &printer->layer, err);
}

// What a stack lacks is no one layer's concern, so it stays out of their lists of warnings.
static bool tell_missing_tasks(Printer *printer, Layer *layer, Error *err) {
    const char *warning;
    TRY(find_missing_tasks(&layer->arena, layer->reader, &printer->missing_tasks, &warning, err));
    if (!warning)
        return true;
    if (*layer->name) {
        log_warning((Origin){0}, "%s", warning);
        return true;
    }
    json_t *count = json_integer((json_int_t)printer->missing_tasks);
    TRY(json_object_set_new(layer->digest.head, MISSING_TASKS, count) == 0 ||
        fail(err, "out of memory"));
    return digest_warn(&layer->digest, warning, err);
}

static bool read_layer(Printer *printer, Layer *layer, Error *err) {
    const Stack *stack = layer->stack;
    TRY(layer->name = stack_layer_name(&layer->arena, stack, printer->layer, err));
    TRY(find_best_seed(layer->reader, printer->layer, &layer->is_best_seed, err));
    TRY(digest_result(&layer->arena, layer->reader, printer->options.max_rows,
                      printer->options.known, &layer->digest, err));
    if (printer->options.fields) {
        TRY(select_rows(&layer->arena, printer->options.fields, &layer->digest.sheet, err));
        layer->digest.all_rows = layer->digest.sheet.row_count;
    }
    return printer->printed > 0 || tell_missing_tasks(printer, layer, err);
}

static bool print_csv(Printer *printer, Layer *layer, Error *err) {
    const Sheet *sheet = &layer->digest.sheet;
    Text columns = {.arena = printer->columns ? &layer->arena : &printer->arena};
    for (size_t i = 0; i < sheet->columns; i++)
        text_printf(&columns, "%s,", sheet->column_names[i]);
    const char *names = text_finish(&columns, err);
    TRY(names);
    if (!printer->columns) {
        printer->columns = names;
        sheet_print_csv_heading(sheet, layer->stack, printer->out);
    }
    if (strcmp(printer->columns, names) != 0)
        return refuse(
            err, (Origin){.file = printer->path},
            "the table has other columns at %s, which one CSV file cannot hold; use --json",
            layer->name);
    return sheet_print_csv_rows(&layer->arena, sheet, layer->stack, printer->layer, printer->out,
                                err);
}

// JSON's integers end at 2^63, so a larger seed is text.
static json_t *value_json(Arena *arena, Value value, Error *err) {
    if (value.type == VALUE_NUMBER)
        return json_real(value.number);
    if (value.type == VALUE_WHOLE || (value.type == VALUE_COUNT && value.whole >= 0))
        return json_integer(value.whole);
    return json_string(value_text(arena, value, err));
}

static bool add_settings(const Printer *printer, Layer *layer, Error *err) {
    json_t *settings = json_object(), *head = layer->digest.head;
    bool ok = json_object_set_new(head, "settings", settings) == 0;
    for (int k = 0; ok && k < layer->stack->rank; k++) {
        json_t *value =
            value_json(&layer->arena, stack_value(layer->stack, printer->layer, k), err);
        ok = json_object_set_new(settings, layer->stack->axes[k].key, value) == 0;
    }
    ok =
        ok && (!layer->is_best_seed || json_object_set_new(head, "is_best_seed", json_true()) == 0);
    return ok || fail(err, "cannot write JSON: some text is not UTF-8, or memory ran out");
}

static bool print_json(const Printer *printer, Layer *layer, Error *err) {
    const Digest *digest = &layer->digest;
    if (*layer->name) {
        TRY(add_settings(printer, layer, err));
        fputs(printer->printed == 0 ? "{\"layers\": [\n" : ",\n", printer->out);
    }
    return sheet_print_json(&digest->sheet, digest->head, &digest->warnings, printer->out, err);
}

static void close_layers(const Printer *printer) {
    fputs("]", printer->out);
    if (printer->missing_tasks)
        fprintf(printer->out, ", \"" MISSING_TASKS "\": %ju", (uintmax_t)printer->missing_tasks);
    fputs("}\n", printer->out);
}

// Moves on to the next layer that has a run.
static bool print_layer(Printer *printer, Layer *layer, Error *err) {
    const Digest *digest = &layer->digest;
    SummaryFormat format = printer->options.format;
    FILE *out = printer->out;
    if (format == SUMMARY_TABLE && *layer->name)
        fprintf(out, "%s%s%s\n", printer->printed ? "\n" : "", layer->name,
                layer->is_best_seed ? " (the best seed)" : "");
    TRY(format == SUMMARY_TABLE ? print_table(&layer->arena, digest, out, err)
        : format == SUMMARY_CSV ? print_csv(printer, layer, err)
                                : print_json(printer, layer, err));
    printer->printed++;
    printer->layer++;
    TRY(reader_select_filled(layer->reader, &printer->layer, err));
    if (format == SUMMARY_JSON && *layer->name && printer->layer == printer->layers)
        close_layers(printer);
    TRY(finish_printing(out, err));
    for (size_t i = 0; i < digest->warnings.count; i++)
        log_warning((Origin){0}, "%s%s%s", layer->name, *layer->name ? ": " : "",
                    digest->warnings.items[i]);
    return true;
}

// Each layer opens the file afresh, so that memory does not grow with their number.
static bool print_layers(const char *path, SummaryOptions options, FILE *out, Error *err) {
    Printer printer = {.path = path, .options = options, .out = out, .layers = 1};
    bool ok = true;
    while (ok && printer.layer < printer.layers) {
        Layer layer = {0};
        ok = open_layer(&printer, &layer, err) && read_layer(&printer, &layer, err) &&
             print_layer(&printer, &layer, err);
        digest_close(&layer.digest);
        reader_close(layer.reader);
        arena_free(&layer.arena);
    }
    arena_free(&printer.arena);
    return ok;
}

static bool print_comparison(Arena *arena, const char *path, const char *fields, FILE *out,
                             Error *err) {
    enum { USUAL_QUANTITIES = 4, MOST_QUANTITIES = 64 };
    Comparison comparison;
    TextTable table;
    TRY(compare_settings(arena, path, fields, fields ? MOST_QUANTITIES : USUAL_QUANTITIES,
                         &comparison, err));
    TRY(comparison_table(arena, &comparison, stack_layers(&comparison.keys), &table, err));
    if (comparison.verdict)
        fprintf(out, "%s\n\n", comparison.verdict);
    TRY(text_table_print(arena, &table, out, err) && finish_printing(out, err));
    for (size_t i = 0; i < comparison.warnings.count; i++)
        log_warning((Origin){0}, "%s", comparison.warnings.items[i]);
    return true;
}

static bool find_stack(Arena *arena, const char *path, bool *is_stacked, Error *err) {
    Reader *reader = NULL;
    bool was_muted = log_set_muted(true); // the summary opens it again
    bool is_open = reader_open_even_unfinished(arena, path, &reader, err);
    log_set_muted(was_muted);
    *is_stacked = is_open && reader_stack(reader)->rank > 0;
    reader_close(reader);
    return is_open;
}

bool summary_print(const char *path, SummaryOptions options, FILE *out, Error *err) {
    Arena arena = {0};
    bool compares = options.format == SUMMARY_TABLE && !options.shows_each;
    bool ok = (!compares || find_stack(&arena, path, &compares, err)) &&
              (compares ? print_comparison(&arena, path, options.fields, out, err)
                        : print_layers(path, options, out, err));
    arena_free(&arena);
    return ok;
}
