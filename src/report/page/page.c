#include "report/page/page.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/numbers.h"
#include "report/page/plots.h"
#include "report/page/save.h"
#include "store/stack.h"

// The files under assets/, in the order of local.mk.
extern const EmbeddedFile page_files[];

// In bytes. The rest of the 5 MB is for the little that follows the last list of each part.
enum { PAGE_BYTES = 4700000, SOURCE_BYTES = 300000, COMPARISON_BYTES = 1200000 };

enum { MOST_ROWS = 12000, USUAL_ROW_BYTES = 110, MOST_RUNS = 16 };

static const struct {
    const char *name;
    Plotter *plot;
} kinds[] = {
    {"posterior", plot_posterior},
    {"chain", plot_draws},
    {"trial", plot_trials},
    {"world", plot_world},
};

static size_t table_room(const Page *page) {
    return page_room(page) * 2 / 5;
}

static void write_table(const Digest *digest, Page *page) {
    const Sheet *sheet = &digest->sheet;
    size_t columns = min_size(digest->table_columns, 100);
    size_t end = page->text.length + table_room(page);
    page_number(page, "all_rows", (double)digest->all_rows);
    page_number(page, "all_columns", (double)digest->table_columns);
    page_open(page, "columns", '[');
    for (size_t column = 0; column < columns; column++)
        page_text(page, NULL, sheet->column_names[column], NAME_BYTES);
    page_close(page, ']');
    page_open(page, "rows", '[');
    for (size_t i = 0; i < sheet->row_count && page->text.length < end; i++) {
        const Row *row = &sheet->rows[i];
        page_open(page, NULL, '[');
        page_text(page, NULL, row->name, NAME_BYTES);
        for (size_t column = 0; column < columns; column++)
            page_text(page, NULL, sheet_cell_text(digest->cell_text, row, column).chars,
                      NAME_BYTES);
        page_close(page, ']');
    }
    page_close(page, ']');
}

static bool write_digest(Arena *arena, Reader *reader, const Digest *digest, Page *page,
                         Error *err) {
    page_text(page, "kind", digest->kind, NAME_BYTES);
    if (digest->verdict) {
        page_text(page, "verdict", digest->verdict, SENTENCE_BYTES);
        page_number(page, "has_failed", digest->convergence == NOT_CONVERGED);
    }
    page_text(page, "footer", digest->footer.chars, SENTENCE_BYTES);
    page_open(page, "warnings", '[');
    for (size_t i = 0; i < digest->warnings.count; i++)
        page_text(page, NULL, digest->warnings.items[i], SENTENCE_BYTES);
    page_close(page, ']');
    write_table(digest, page);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcmp(kinds[i].name, digest->kind) == 0)
            TRY(kinds[i].plot(arena, reader, digest, page, err));
    return true;
}

static bool write_facts(Reader *reader, Page *page, Error *err) {
    static const char *const names[] = {"model_file", "sampler",   "device",
                                        "driver",     "precision", "simrun_version"};
    double seconds = NAN;
    page_open(page, "facts", '{');
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *text = NULL;
        TRY(reader_get_text(reader, names[i], &text, err));
        if (text)
            page_text(page, names[i], text, 3 * NAME_BYTES);
    }
    TRY(reader_get_number(reader, "seconds_total", &seconds, err));
    if (isfinite(seconds))
        page_text(page, "time", duration_text(seconds).chars, NAME_BYTES);
    page_close(page, '}');
    return true;
}

static bool write_label(Arena *arena, Reader *reader, size_t layer, Page *page, Error *err) {
    const char *name = stack_layer_name(arena, reader_stack(reader), layer, err);
    bool is_best_seed;
    TRY(name && find_best_seed(reader, layer, &is_best_seed, err));
    page_text(page, "label", name, SENTENCE_BYTES);
    page_number(page, "is_best_seed", is_best_seed);
    return true;
}

static bool warn_of_missing_tasks(Arena *arena, Reader *reader, Digest *digest, Error *err) {
    uint64_t count;
    const char *warning;
    TRY(find_missing_tasks(arena, reader, &count, &warning, err));
    return !warning || digest_warn(digest, warning, err);
}

static bool write_run(Reader *reader, size_t layer, Page *page, Error *err) {
    Arena scratch = {0};
    Digest digest = {0};
    size_t rows = clamp_size(table_room(page) / USUAL_ROW_BYTES, 1, MOST_ROWS);
    reader_select(reader, layer);
    page_open(page, NULL, '{');
    bool ok = write_label(&scratch, reader, layer, page, err) && write_facts(reader, page, err) &&
              digest_result(&scratch, reader, rows, NULL, &digest, err) &&
              warn_of_missing_tasks(&scratch, reader, &digest, err) &&
              write_digest(&scratch, reader, &digest, page, err);
    page_close(page, '}');
    digest_close(&digest);
    arena_free(&scratch);
    return ok;
}

typedef LIST(size_t) LayerList;

// Those that have a run. Selects the first.
static bool list_layers(Arena *arena, Reader *reader, LayerList *layers, Error *err) {
    for (size_t layer = 0;; layer++) {
        TRY(reader_select_filled(reader, &layer, err));
        if (layer == stack_layers(reader_stack(reader)))
            break;
        TRY(LIST_PUSH(arena, layers, layer, err));
    }
    reader_select(reader, layers->count ? layers->items[0] : 0);
    return true;
}

// Where a world's runs are too many, each setting is shown by its best seed.
static bool keep_best_seeds(Reader *reader, LayerList *layers, Error *err) {
    size_t kept = 0;
    if (layers->count <= MOST_RUNS || reader_stack(reader)->rank < 2)
        return true;
    for (size_t i = 0; i < layers->count; i++) {
        bool is_best;
        reader_select(reader, layers->items[i]);
        TRY(find_best_seed(reader, layers->items[i], &is_best, err));
        if (is_best)
            layers->items[kept++] = layers->items[i];
    }
    layers->count = kept ? kept : layers->count;
    return true;
}

// Evenly spaced layers of a merged result share the room that is left.
static bool write_runs(Reader *reader, LayerList *layers, Page *page, Error *err) {
    page_number(page, "all_runs", (double)layers->count);
    TRY(keep_best_seeds(reader, layers, err));
    size_t shown = min_size(layers->count, MOST_RUNS);
    page_open(page, "runs", '[');
    for (size_t i = 0; i < shown; i++) {
        page->end = PAGE_BYTES;
        page->end = page->text.length + page_room(page) / (shown - i);
        TRY(write_run(reader, layers->items[spaced_index(i, shown, layers->count)], page, err));
    }
    page_close(page, ']');
    return true;
}

// No file takes more than half of what is left.
static void write_source(Page *page, const char *name, const char *text) {
    page_open(page, NULL, '[');
    page_text(page, NULL, name, NAME_BYTES);
    page_text(page, NULL, text, page_room(page) / 2);
    page_close(page, ']');
}

static bool write_sources(Arena *arena, Reader *reader, Page *page, Error *err) {
    const char *configuration = NULL;
    page->end = page->text.length + SOURCE_BYTES;
    page_open(page, "sources", '[');
    TRY(reader_get_text(reader, "configuration", &configuration, err));
    if (configuration)
        write_source(
            page, reader_stack(reader)->rank ? "Configuration of the first run" : "Configuration",
            configuration);
    for (size_t i = 0; page_room(page); i++) {
        const char *path = "", *text = NULL;
        const char *path_key = i ? arena_printf(arena, err, "include_%zu_file", i) : "model_file";
        const char *key = i ? arena_printf(arena, err, "include_%zu_source", i) : "model_source";
        TRY(path_key && key && reader_get_text(reader, path_key, &path, err) &&
            reader_get_text(reader, key, &text, err));
        if (!text)
            break;
        write_source(page, path, text);
    }
    page_close(page, ']');
    return true;
}

static void write_assets(Text *html, const char *ending) {
    for (const EmbeddedFile *file = page_files; file->name; file++)
        if (strcmp(strrchr(file->name, '.'), ending) == 0)
            text_printf(html, "%s", file->text);
}

// Users' text is only ever in the data, which the scripts show as text.
static bool write_html(Arena *arena, Reader *reader, const char *name, Page *page, Error *err) {
    Text *html = &page->text;
    text_printf(html, "%s", page_opening);
    write_assets(html, ".html");
    text_printf(html, "<style>\n");
    write_assets(html, ".css");
    text_printf(html, "</style>\n<script>\n");
    write_assets(html, ".js");
    text_printf(html, "</script>\n<script id=\"data\" type=\"application/json\">");
    page_open(page, NULL, '{');
    page_text(page, "name", name, SENTENCE_BYTES);
    LayerList layers = {0};
    TRY(list_layers(arena, reader, &layers, err) && write_sources(arena, reader, page, err));
    page->end = page->text.length + COMPARISON_BYTES;
    TRY(reader_stack(reader)->rank == 0 || plot_comparison(reader, page, err));
    TRY(write_runs(reader, &layers, page, err));
    page_close(page, '}');
    text_printf(html, "</script>\n");
    return text_finish(html, err) != NULL;
}

bool page_write(const char *result_path, const char *page_path, Error *err) {
    Arena arena = {0};
    Reader *reader = NULL;
    Page page = {.text.arena = &arena};
    bool ok = reader_open_even_unfinished(&arena, result_path, &reader, err) &&
              page_check_place(result_path, page_path, err) &&
              write_html(&arena, reader, path_name(result_path), &page, err) &&
              page_save(&page.text, result_path, page_path, err);
    reader_close(reader);
    arena_free(&arena);
    return ok;
}
