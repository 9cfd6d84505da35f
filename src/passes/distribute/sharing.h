// The pieces that shared loops are written from.
#pragma once

#include "passes/distribute/hook.h"

#define ARGUMENTS(...)                                          \
    LENGTH(((Expression *[]){__VA_ARGS__})), (Expression *[]) { \
        __VA_ARGS__                                             \
    }

// Each work-item's copies of the reduced variables. The scalars lie together, for one group sum.
typedef struct {
    Expression *scalars;
    size_t scalar_count;
    Block clear, sum;
} Copies;

Expression *member_number(void);
Expression *group_size(void);

// A pointer to the first real of an array or a struct.
Expression *start_of(Expression *aggregate);

Statement *loop_by(Block *out, Expression *counter, Expression *first, Expression *end,
                   Expression *stride);

// Appends the loop's body, for the iteration with this number from 0.
void write_iteration(const SharedLoop *shared, Expression *trip, Block *out);

// In scatter.c. The last of the copies' scalars take the magnitudes of the scattered sums.
void write_scattering(GroupHook *hook, SharedLoop *shared, Copies copies, Block *out);
