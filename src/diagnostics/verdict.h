// Whether a run has converged, and what else could change a conclusion drawn from it.
#pragma once

#include "diagnostics/analysis.h"

typedef enum { NOT_JUDGED, NOT_CONVERGED, CONVERGED } Convergence;

typedef struct {
    Convergence convergence;
    const char *verdict; // one sentence
    StringList warnings; // if the run has not converged, the first gives the likeliest cause
} Diagnosis;

// Whether the draws pass every test that more draws could make them pass.
bool chains_agree(const Analysis *analysis);

MUST_USE bool diagnose(Arena *arena, const Analysis *analysis, Diagnosis *diagnosis, Error *err);
