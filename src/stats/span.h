// A closed interval of numbers.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double low, high;
} Span;

#define EMPTY_SPAN ((Span){INFINITY, -INFINITY})

static inline bool span_is_empty(Span span) {
    return !(span.low <= span.high);
}

static inline Span span_union(Span a, Span b) {
    return (Span){b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
}

static inline Span span_intersection(Span a, Span b) {
    return (Span){fmax(a.low, b.low), fmin(a.high, b.high)};
}

// From the first whole number in it to the last.
static inline Span span_of_whole_numbers(Span span) {
    return (Span){ceil(span.low), floor(span.high)};
}
