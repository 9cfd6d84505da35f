// The bounds of parameters are worked out on the device, so each becomes a function of the model's:
// simrun_lower_K or simrun_upper_K, for field K. One that varies also takes the element's number.
#pragma once

#include "model/model.h"

MUST_USE bool define_bounds(Model *model, Error *err);
