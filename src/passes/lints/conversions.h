// The places where a value takes another type or goes into a variable, and what flows through them.
#pragma once

#include "passes/subject.h"

typedef struct {
    const Expression *value;
    const Type *type;       // that it takes
    const void *cell;       // the Variable, Member or Function's result that keeps it; or NULL
    const Expression *call; // whose argument it is, or NULL
    size_t position;        // of that argument, from 1
    bool is_cast;
} Conversion;

typedef LIST(Conversion) ConversionList;

// An array's elements share its cell, and so does whatever a pointer variable points at.
const void *cell_of(const Expression *place);

ConversionList conversions_in(const Tree *tree);

// Adds those within one expression.
void add_conversions(const Expression *expression, ConversionList *list);

// Follows integers and pointers from their sources through the cells, in any order of statements.
typedef struct Taint {
    // What an expression is a source of, or NULL.
    const void *(*source)(const struct Taint *taint, const Expression *node);
    const void *context;
    bool passes_arithmetic; // and otherwise only copies
    Map cells;              // a Map of sources for each
} Taint;

// A loop's counter is left clean.
void spread_taint(Taint *taint, const Tree *tree, ConversionList conversions);

// The sources that may reach the expression, as a Map's keys.
Map sources_of(const Taint *taint, const Expression *expression);
