#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"

enum { COMPARED_LETTERS = 64, SHORTEST_WORD = 3 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t spelling_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, COMPARED_LETTERS), columns = strnlen(b, COMPARED_LETTERS);
    size_t cost[COMPARED_LETTERS + 1][COMPARED_LETTERS + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = min_size(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = min_size(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

// Lower is likelier: one slip, then a name cut short, then the rest.
static size_t unlikeliness(const char *wanted, const char *candidate, size_t distance) {
    if (distance <= 1)
        return distance;
    bool contains = strlen(wanted) >= SHORTEST_WORD && strstr(candidate, wanted);
    return contains ? distance : distance + COMPARED_LETTERS;
}

void nearest_offer(Nearest *nearest, const char *candidate) {
    const char *wanted = nearest->wanted;
    size_t distance = spelling_distance(wanted, candidate);
    if (!nearest->name || unlikeliness(wanted, candidate, distance) <
                              unlikeliness(wanted, nearest->name, nearest->distance)) {
        nearest->name = candidate;
        nearest->distance = distance;
    }
}

bool word_among(const char *word, const char *words) {
    for (const char *at = words; *at; at += *at == ' ') {
        const char *letter = word;
        for (; *at && *at != ' ' && *at == *letter; at++)
            letter++;
        if (!*letter && (!*at || *at == ' '))
            return true;
        while (*at && *at != ' ')
            at++;
    }
    return false;
}
