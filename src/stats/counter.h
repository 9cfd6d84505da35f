// Sums of counts or of likelihood ratios in fixed point. They are whole numbers of several words,
// so they come out the same in any order.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One trial with a ratio of 2^this already outweighs all the trials of the longest run.
enum { COUNTER_GREATEST_RATIO_BITS = 40 };

// A counter is uint64_t[words], the lowest word first, in units of 2^-fraction_bits.
typedef struct {
    size_t words;
    int fraction_bits;
} CounterFormat;

#define PLAIN_COUNTS ((CounterFormat){.words = 1})

// A format for ratios. What it cuts from their sum is below 2^-40 of any of the quantiles' tails.
// With `has_conditional`, a tail may be that of a rare event.
CounterFormat counter_format_for_ratios(const double *probabilities, size_t count,
                                        bool has_conditional);

// Cuts `amount`, which is at least 0, down to whole units.
void counter_set(CounterFormat format, uint64_t *counter, double amount);

void counter_add(CounterFormat format, uint64_t *counter, const uint64_t *other);
double counter_value(CounterFormat format, const uint64_t *counter);

// The sum of ratios that lies beyond a quantile, on the side from which it is counted.
typedef struct {
    bool is_upper;
    double weight;
} Tail;

// Ratios need not add up to the trials, so theirs is the nearer tail.
Tail tail_of_quantile(CounterFormat format, double probability, double trials);

// Of `count` counters of rising values, `stride` words apart, the one that holds the quantile; or
// `count` if they weigh too little. Takes those that it passes off the tail's weight.
size_t tail_find(Tail *tail, CounterFormat format, const uint64_t *counters, size_t stride,
                 size_t count);
