// Finds a name in a list, or the valid name nearest to a misspelt one.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether `word` is one of `words`, which single spaces separate.
bool word_among(const char *word, const char *words);

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
size_t spelling_distance(const char *a, const char *b);

// Start with (Nearest){.wanted = name}, offer every valid name, then read `name`. A name that
// contains the wanted word beats any other that is more than one slip away.
typedef struct {
    const char *wanted;
    const char *name; // NULL until something is offered
    size_t distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *candidate);
