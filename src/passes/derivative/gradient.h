// Reverse-mode derivatives of a posterior model, written as OpenCL C.
#pragma once

#include "base/source.h"

typedef struct Subject Subject;

// Writes whichever of derive_grad, log_prior_grad and log_likelihood_grad the author left out
// although the hook itself is there. What has no derivative is refused with file and line.
//
// `bounds` names the functions that give a parameter's bound from earlier parameters. For each,
//   void NAME_grad(shared const Params *p, global const Data *d, shared Params *grad, real seed)
// adds `seed` times the bound's gradient into `grad`.
MUST_USE bool gradient_write(const Subject *subject, StringList bounds, Source *source, Error *err);

// An upper estimate of the private memory that one work-item needs inside any hook: local arrays
// along every chain of calls and, if `with_gradients`, the adjoints and tapes of the derived code.
size_t gradient_private_bytes(const Subject *subject, bool with_gradients);

// What the passes that rearrange a whole gradient need, if the model lacks it; else NULL.
const char *gradient_parts_obstacle(const Subject *subject);
