#include "report/page/writer.h"

#include <math.h>
#include <string.h>

enum { LAST_CODE = 9999 };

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

void page_series(Page *page, const char *key, const double *values, size_t count) {
    double low = INFINITY, high = -INFINITY;
    bool is_whole = true;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
        is_whole &= values[i] == floor(values[i]);
    }
    if (low > high)
        low = high = 0;
    // Dividing first, and halving, keep the widest ranges finite.
    double step = high / LAST_CODE - low / LAST_CODE;
    if (!(step > 0) || (is_whole && step <= 1))
        step = 1;
    page_open(page, key, '{');
    text_printf(&page->text, "\"low\":%.17g,\"step\":%.17g", low, step);
    page_open(page, "codes", '[');
    for (size_t i = 0; i < count; i++) {
        start_value(page, NULL);
        if (isfinite(values[i]))
            text_printf(&page->text, "%ld",
                        lround(fmin((values[i] / 2 - low / 2) / step * 2, LAST_CODE)));
        else
            text_append(&page->text, "null", 4);
    }
    page_close(page, ']');
    page_close(page, '}');
}
