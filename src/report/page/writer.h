// Writes the page's data: JSON that is safe inside a <script> element, and whose size is known as
// it grows. Text passes as bytes, which the browser decodes. `key` is NULL inside a list.
#pragma once

#include "base/text.h"

typedef struct {
    Text text;
    size_t end; // the length that the part being written should stay within
} Page;

// The most bytes that a series takes for each number, that a plain number takes, a name and a
// sentence.
enum { CODE_BYTES = 6, NUMBER_BYTES = 20, NAME_BYTES = 160, SENTENCE_BYTES = 1500 };

static inline size_t page_room(const Page *page) {
    return page->end > page->text.length ? page->end - page->text.length : 0;
}

// `bracket` is one of { [ and of } ].
void page_open(Page *page, const char *key, char bracket);
void page_close(Page *page, char bracket);

// Text that would take more than `most_bytes` is cut, and ends in an ellipsis.
void page_text(Page *page, const char *key, const char *text, size_t most_bytes);

// What is not finite becomes null.
void page_number(Page *page, const char *key, double value);
void page_numbers(Page *page, const char *key, const double *values, size_t count);

// Numbers to plot, as {low, step, codes}: each is low + step * code, with a code from 0 to 9999
// for all but far outliers.
void page_series(Page *page, const char *key, const double *values, size_t count);
