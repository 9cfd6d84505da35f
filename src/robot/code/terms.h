// Arithmetic that writes itself down as straight code. Numbers fold, zeros vanish, a repeated
// operation is done once, and what is never stored is left out. So formulas for three dimensions
// give a planar robot the code of two.
#pragma once

#include "base/source.h"
#include "lang/table.h"

// Functions that are being written, one after another. Each may use the terms of the first, which
// reach it through the array `kept`. Failures are remembered, and reported by listing_print.
// Start with (Listing){.arena = arena}.
typedef struct {
    Arena *arena;
    LIST(struct Line) lines;
    NameTable known;     // the values of the function under way, by their text
    size_t second_start; // the line that opens the second function
    bool out_of_memory;
} Listing;

// A number times a value of the listing, or just the number. Zeroed, it is 0.
typedef struct {
    double factor;
    Listing *listing; // NULL for a number
    size_t line;
} Term;

// A real as the device's compiler reads it, for use within one expression.
ShortText real_text(double value);

static inline Term term_of(double number) {
    return (Term){.factor = number};
}

static inline bool term_is_zero(Term term) {
    return term.factor == 0;
}

Term term_scale(Term a, double factor);
Term term_add(Term a, Term b);
Term term_subtract(Term a, Term b);
Term term_multiply(Term a, Term b);

// sum + a b
Term term_add_product(Term sum, Term a, Term b);

// The value of a C expression, as it is at this point of the function.
Term term_read(Listing *listing, const char *format, ...) PRINTF_LIKE(2);

// The same, where the first `$` stands for a, and a second for b.
Term term_apply(Listing *listing, Term a, Term b, const char *format, ...) PRINTF_LIKE(4);

// Assigns the term to a C variable.
void term_store(Listing *listing, Term term, const char *format, ...) PRINTF_LIKE(3);

// Adds a statement, in which a `$` stands for the term.
void listing_add(Listing *listing, Term term, const char *format, ...) PRINTF_LIKE(3);

// Ends any function under way, and begins the one with this head.
void listing_open(Listing *listing, const char *format, ...) PRINTF_LIKE(2);

// Defines SIMRUN_ROBOT_KEPT as the length of `kept`, and writes the functions.
MUST_USE bool listing_print(Listing *listing, Source *source, Error *err);
