#include "report/page/writer.h"

#include <math.h>
#include <string.h>

#include "report/page/spacing.h"
#include "stats/sort.h"

enum { LAST_CODE = 9999, PROBES = 100 };

static void start_value(Page *page, const char *key) {
    Text *text = &page->text;
    if (text->length && !strchr("{[>", text->chars[text->length - 1]))
        text_append(text, ",", 1);
    if (key)
        text_printf(text, "\"%s\":", key);
}

void page_open(Page *page, const char *key, char bracket) {
    start_value(page, key);
    text_append(&page->text, &bracket, 1);
}

void page_close(Page *page, char bracket) {
    text_append(&page->text, &bracket, 1);
}

void page_text(Page *page, const char *key, const char *text, size_t most_bytes) {
    Text *out = &page->text;
    start_value(page, key);
    text_append(out, "\"", 1);
    size_t start = out->length, kept = 0;
    for (; *text && out->length - start < most_bytes && !out->out_of_memory; text++) {
        if ((*text & 0xC0) != 0x80) // a cut falls between characters
            kept = out->length;
        if (*text == '\n')
            text_append(out, "\\n", 2);
        else if ((unsigned char)*text < ' ' || strchr("\"\\<", *text))
            text_printf(out, "\\u%04x", (unsigned)*text);
        else
            text_append(out, text, 1);
    }
    if (*text && kept)
        out->length = kept;
    text_printf(out, "%s\"", *text ? "\\u2026" : "");
}

void page_number(Page *page, const char *key, double value) {
    start_value(page, key);
    text_printf(&page->text, isfinite(value) ? "%.12g" : "null", value);
}

void page_numbers(Page *page, const char *key, const double *values, size_t count) {
    page_open(page, key, '[');
    for (size_t i = 0; i < count; i++)
        page_number(page, NULL, values[i]);
    page_close(page, ']');
}

typedef struct {
    double low, high;
} Range;

static Range full_range(const double *values, size_t count) {
    Range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            range = (Range){fmin(range.low, values[i]), fmax(range.high, values[i])};
    return range.low <= range.high ? range : (Range){0, 0};
}

// Leaves out far outliers, up to a tenth of the values, which would make the codes too coarse for
// the rest.
static Range coded_range(const double *values, size_t count) {
    Range full = full_range(values, count);
    double probes[PROBES];
    SortEntry entries[2 * PROBES];
    size_t found = 0, outside = 0;
    for (size_t i = 0; count >= PROBES && i < PROBES; i++) {
        probes[found] = values[golden_index(i, count)];
        found += isfinite(probes[found]) != 0;
    }
    if (!found)
        return full;
    Sorted sorted = sort_reals((Reals){probes, true}, found, entries);
    double low = sorted_quantile(sorted, 0.1), high = sorted_quantile(sorted, 0.9);
    Range range = {fmax(low - 4 * (high - low), full.low),
                   fmin(high + 4 * (high - low), full.high)};
    for (size_t i = 0; i < count; i++)
        outside += values[i] < range.low || values[i] > range.high;
    return high > low && outside <= count / 10 ? range : full;
}

static bool are_whole(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        TRY(isnan(values[i]) || values[i] == floor(values[i]));
    return true;
}

void page_series(Page *page, const char *key, const double *values, size_t count) {
    Range range = coded_range(values, count);
    // Dividing first, and halving, keep the widest ranges finite.
    double step = range.high / LAST_CODE - range.low / LAST_CODE;
    if (!(step > 0) || (step <= 1 && are_whole(values, count)))
        step = 1;
    page_open(page, key, '{');
    text_printf(&page->text, "\"low\":%.17g,\"step\":%.17g", range.low, step);
    page_open(page, "codes", '[');
    for (size_t i = 0; i < count; i++) {
        double code = round((values[i] / 2 - range.low / 2) / step * 2);
        start_value(page, NULL);
        text_printf(&page->text, isfinite(code) ? "%.6g" : "null", code);
    }
    page_close(page, ']');
    page_close(page, '}');
}
