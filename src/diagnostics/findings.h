// One test, put to every quantity of a run.
#pragma once

#include "base/text.h"
#include "diagnostics/analysis.h"
#include "stats/convergence.h"

// A finding reads "STATEMENT: tau (1.23), mu (1.10), x[3] (1.08) and 4 more".
typedef struct {
    double (*test)(Evidence evidence); // the size of the fault, or 0
    const char *statement;
    int decimals;
    const char *unit;
    bool smaller_is_worse;
} Criterion;

enum { NAMED_QUANTITIES = 3 };

typedef struct {
    const Criterion *criterion;
    size_t count; // of quantities that fail it
    struct {
        const Quantity *quantity;
        double size;
    } worst[NAMED_QUANTITIES + 1]; // the last is room for one that drops out
} Finding;

Finding finding_of(const Analysis *analysis, const Criterion *criterion);

// Counts a quantity that fails.
void finding_add(Finding *finding, const Quantity *quantity, double size);

MUST_USE bool finding_write(const Finding *finding, Text *out, Error *err);
