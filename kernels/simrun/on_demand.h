// The rarer parts of the library. The host reads them when a model names a function that it does
// not know yet, and the device's compiler gets only those with a function that the model calls.
#ifndef SIMRUN_ON_DEMAND_H
#define SIMRUN_ON_DEMAND_H

#include <simrun/densities/beta_binomial.h>
#include <simrun/densities/chi_square.h>
#include <simrun/densities/elliptical.h>
#include <simrun/densities/extremes.h>
#include <simrun/densities/hmm.h>
#include <simrun/densities/multinomial.h>
#include <simrun/densities/ordinal.h>
#include <simrun/densities/skew_normal.h>
#include <simrun/densities/von_mises.h>
#include <simrun/math/beta.h>
#include <simrun/math/covariances.h>
#include <simrun/math/differences.h>
#include <simrun/math/probit.h>
#include <simrun/math/reductions.h>
#include <simrun/missing.h>
#include <simrun/ode/control.h>
#include <simrun/tails/closed_form.h>
#include <simrun/tails/continuous.h>
#include <simrun/tails/counts.h>

#endif
