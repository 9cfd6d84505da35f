#include "stats/counter.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

enum { GUARD_BITS = 40, RARITY_BITS = 128, TRIAL_BITS = 48, WORD_BITS = 64, DOUBLE_BITS = 53 };

CounterFormat counter_format_for_ratios(const double *probabilities, size_t count,
                                        bool has_conditional) {
    double thinnest = 0.5;
    for (size_t i = 0; i < count; i++)
        thinnest = fmin(thinnest, fmin(probabilities[i], 1 - probabilities[i]));
    int fraction_bits = GUARD_BITS - ilogb(thinnest) + (has_conditional ? RARITY_BITS : 0);
    size_t bits = (size_t)fraction_bits + COUNTER_GREATEST_RATIO_BITS + TRIAL_BITS;
    return (CounterFormat){divide_up(bits, WORD_BITS), fraction_bits};
}

void counter_set(CounterFormat format, uint64_t *counter, double amount) {
    int exponent;
    uint64_t digits = (uint64_t)(frexp(amount, &exponent) * 0x1p53);
    int place = exponent - DOUBLE_BITS + format.fraction_bits;
    memset(counter, 0, format.words * sizeof *counter);
    if (place <= 0) {
        counter[0] = place > -WORD_BITS ? digits >> -place : 0;
        return;
    }
    size_t word = (size_t)place / WORD_BITS, bit = (size_t)place % WORD_BITS;
    if (word < format.words)
        counter[word] = digits << bit;
    if (word + 1 < format.words && bit)
        counter[word + 1] = digits >> (WORD_BITS - bit);
}

void counter_add(CounterFormat format, uint64_t *counter, const uint64_t *other) {
    uint64_t carry = 0;
    for (size_t k = 0; k < format.words; k++) {
        uint64_t sum = counter[k] + carry;
        counter[k] = sum + other[k];
        carry = sum < carry || counter[k] < sum;
    }
}

double counter_value(CounterFormat format, const uint64_t *counter) {
    double value = 0;
    for (size_t k = 0; k < format.words; k++)
        if (counter[k])
            value += ldexp((double)counter[k], (int)k * WORD_BITS - format.fraction_bits);
    return value;
}

Tail tail_of_quantile(CounterFormat format, double probability, double trials) {
    bool is_upper = format.fraction_bits > 0 && probability >= 0.5;
    double below = probability * trials;
    return (Tail){is_upper, is_upper ? trials - below : below};
}

// The quantile is the least value with at least the lower tail's weight up to it, or with at most
// the upper tail's beyond it.
size_t tail_find(Tail *tail, CounterFormat format, const uint64_t *counters, size_t stride,
                 size_t count) {
    for (size_t k = 0; k < count; k++) {
        size_t at = tail->is_upper ? count - 1 - k : k;
        double weight = counter_value(format, counters + at * stride);
        if (tail->is_upper ? weight > tail->weight : weight >= tail->weight)
            return at;
        tail->weight -= weight;
    }
    return count;
}
