// Reverse-mode derivatives of a posterior model, written as OpenCL C.
#pragma once

#include "model/model.h"

// A parameter's bound that reads earlier parameters. Its derivative is
//   void NAME(shared const Params *p, global const Data *d, shared Params *grad, real seed)
// which adds `seed` times the bound's gradient into `grad`.
typedef struct {
    const char *name;
    TokenRange expression;
} MovingBound;

typedef LIST(MovingBound) MovingBoundList;

// Writes the bounds' derivatives, and whichever of derive_grad, log_prior_grad and
// log_likelihood_grad the author left out although the hook itself is there. The text belongs
// between model_write and model_write_end. What has no derivative is refused with file and line.
MUST_USE bool gradient_write(const Model *model, const MovingBoundList *bounds, Source *source,
                             Error *err);

// An upper estimate of the private memory that one work-item needs inside any hook of a resolved
// posterior model: local arrays along the deepest chain of calls and, if `with_gradients`, the
// adjoints and tapes of the derived code. Code that cannot be read counts for nothing.
size_t gradient_private_bytes(const Model *model, bool with_gradients);
