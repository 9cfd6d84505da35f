#include "report/summary.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "report/digest.h"

static bool print_table(Arena *arena, const Digest *digest, FILE *out, Error *err) {
    Sheet sheet = digest->sheet;
    sheet.columns = digest->table_columns;
    TRY(sheet_print_table(arena, &sheet, digest->cell_text, out, err));
    if (digest->all_rows > sheet.row_count)
        fprintf(out, "... and %zu more; `simrun summary` lists them all\n",
                digest->all_rows - sheet.row_count);
    fprintf(out, "\n%s", digest->footer.chars);
    return true;
}

// A plain result is one layer, which has no name.
typedef struct {
    const char *path;
    SummaryOptions options;
    FILE *out;
    size_t layer, layers;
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

static bool read_layer(const Printer *printer, Layer *layer, Error *err) {
    TRY(reader_open_even_unfinished(&layer->arena, printer->path, &layer->reader, err));
    reader_select(layer->reader, printer->layer);
    const Stack *stack = layer->stack = reader_stack(layer->reader);
    TRY(layer->name = stack_layer_name(&layer->arena, stack, printer->layer, err));
    TRY(find_best_seed(layer->reader, printer->layer, &layer->is_best_seed, err));
    return digest_result(&layer->arena, layer->reader, printer->options.max_rows, &layer->digest,
                         err);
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
            err, (Origin){printer->path, 0},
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
        fputs(printer->layer == 0 ? "{\"layers\": [\n" : ",\n", printer->out);
    }
    TRY(sheet_print_json(&digest->sheet, digest->head, &digest->warnings, printer->out, err));
    if (*layer->name && printer->layer + 1 == printer->layers)
        fputs("]}\n", printer->out);
    return true;
}

static bool print_layer(Printer *printer, Layer *layer, Error *err) {
    const Digest *digest = &layer->digest;
    SummaryFormat format = printer->options.format;
    FILE *out = printer->out;
    printer->layers = stack_layers(layer->stack);
    if (format == SUMMARY_TABLE && *layer->name)
        fprintf(out, "%s%s%s\n", printer->layer ? "\n" : "", layer->name,
                layer->is_best_seed ? " (the best seed)" : "");
    TRY(format == SUMMARY_TABLE ? print_table(&layer->arena, digest, out, err)
        : format == SUMMARY_CSV ? print_csv(printer, layer, err)
                                : print_json(printer, layer, err));
    if (fflush(out) != 0 || ferror(out))
        return fail(err, "cannot write the summary: %s", strerror(errno));
    for (size_t i = 0; i < digest->warnings.count; i++)
        log_warning((Origin){0}, "%s%s%s", layer->name, *layer->name ? ": " : "",
                    digest->warnings.items[i]);
    return true;
}

// Each layer opens the file afresh, so that memory does not grow with their number.
bool summary_print(const char *path, SummaryOptions options, FILE *out, Error *err) {
    Printer printer = {.path = path, .options = options, .out = out, .layers = 1};
    bool ok = true;
    for (; ok && printer.layer < printer.layers; printer.layer++) {
        Layer layer = {0};
        ok = read_layer(&printer, &layer, err) && print_layer(&printer, &layer, err);
        digest_close(&layer.digest);
        reader_close(layer.reader);
        arena_free(&layer.arena);
    }
    arena_free(&printer.arena);
    return ok;
}
