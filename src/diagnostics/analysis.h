// What the draws in a result say about each quantity.
#pragma once

#include "stats/moments.h"
#include "stats/ranks.h"
#include "store/reader.h"

// One number of a field.
typedef struct {
    const Field *field;
    size_t index;
    Moments moments;
    RankFigures figures;
    bool is_fixed;  // constant by construction, like the upper triangle of a Cholesky factor
    size_t missing; // draws of a prediction
    Spread present; // the others, if any draw is not finite
} Quantity;

// The sampler's own counts. All but `restarted_chains` cover every transition after warm-up.
typedef struct {
    uint64_t transitions, divergences, non_finite, at_limit, restarted_chains;
} SamplerCounts;

// Measuring may end at any quantity that misses a goal, and leave the figures of others NaN.
// Zeroed, it is no goal, and all are measured.
typedef struct {
    double ess, rhat;   // at least, and below
    size_t suspects[2]; // the quantities to try first
    size_t suspect_count;
} Goal;

typedef struct Analysis {
    const char *sampler;       // "" where the model makes its own moves
    const char *doubt;         // why warm-up does not trust the draws, or ""
    const char *failed_solves; // where ode_solve has failed, or NULL or ""
    const char *invalid_draws; // where draws in predict have been invalid, or ""
    const char *each; // the axis along which fits lie, or ""; their predictions are left out
    bool is_chain, is_search;               // a search's draws are not meant to converge
    bool sampler_is_given, single_is_given; // by the user, and not chosen by "auto"
    double log_evidence;                    // NaN unless the sampler found it
    SamplerCounts counts;
    RunShape shape;
    StoredDrawsList fields;
    Quantity *quantities; // field by field
    size_t quantity_count;
    size_t parameter_fields, parameter_count; // the first so many; the rest are predictions
    Goal goal;
} Analysis;

// Reads the run's attributes, and lists its quantities. There may be none.
MUST_USE bool analysis_open(Arena *arena, Reader *reader, Analysis *analysis, Error *err);

// For draws that lie in no result: lists the quantities of `fields`.
MUST_USE bool analysis_list_quantities(Arena *arena, Analysis *analysis, Error *err);

// Every draw counts in every figure, and the figures do not depend on the number of threads. They
// are copied from `known`, an earlier analysis of the same draws, unless that is NULL.
MUST_USE bool analysis_measure(Analysis *analysis, size_t threads, const Analysis *known,
                               Error *err);

// Takes the quantities with the least ESS and the greatest R-hat in an analysis of earlier draws.
void goal_name_suspects(Goal *goal, const Analysis *earlier);

// Predictions follow from the parameters, so this leaves them out unless no parameter is saved.
Analysis analysis_to_judge(const Analysis *analysis);

// Of bulk and tail, over the quantities that have one; else infinity.
double analysis_least_ess(const Analysis *analysis);

// 0 if no quantity has one.
double analysis_greatest_rhat(const Analysis *analysis);

static inline const char *quantity_name(Arena *arena, const Quantity *quantity, Error *err) {
    return field_element_name(arena, quantity->field, quantity->index, err);
}
