#include "diagnostics/findings.h"

#include "base/numbers.h"

void finding_add(Finding *finding, const Quantity *quantity, double size) {
    size_t place = min_size(finding->count++, NAMED_QUANTITIES);
    for (; place > 0; place--) {
        double rival = finding->worst[place - 1].size;
        if (finding->criterion->smaller_is_worse ? size >= rival : size <= rival)
            break;
        finding->worst[place] = finding->worst[place - 1];
    }
    finding->worst[place].quantity = quantity;
    finding->worst[place].size = size;
}

Finding finding_of(const Analysis *analysis, const Criterion *criterion) {
    Finding finding = {.criterion = criterion};
    RunShape shape = analysis->shape;
    size_t transitions = max_size(analysis->counts.transitions / shape.chains, shape.draws);
    for (size_t i = 0; i < analysis->quantity_count; i++) {
        const Quantity *quantity = &analysis->quantities[i];
        Evidence evidence = {&quantity->moments, &quantity->figures, shape, transitions,
                             analysis->quantity_count};
        double size = quantity->is_fixed ? 0 : criterion->test(evidence);
        if (size > 0)
            finding_add(&finding, quantity, size);
    }
    return finding;
}

bool finding_write(const Finding *finding, Text *out, Error *err) {
    const Criterion *criterion = finding->criterion;
    text_printf(out, "%s", criterion->statement);
    for (size_t i = 0; i < min_size(finding->count, NAMED_QUANTITIES); i++) {
        const char *name = quantity_name(out->arena, finding->worst[i].quantity, err);
        TRY(name);
        text_printf(out, "%s %s (%.*f%s)", i ? "," : ":", name, criterion->decimals,
                    finding->worst[i].size, criterion->unit ? criterion->unit : "");
    }
    if (finding->count > NAMED_QUANTITIES)
        text_printf(out, " and %zu more", finding->count - NAMED_QUANTITIES);
    return true;
}
