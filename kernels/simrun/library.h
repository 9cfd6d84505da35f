// The device library: densities, random draws and small dense linear algebra.
#ifndef SIMRUN_LIBRARY_H
#define SIMRUN_LIBRARY_H

#include <simrun/densities/bounded.h>
#include <simrun/densities/categorical.h>
#include <simrun/densities/continuous.h>
#include <simrun/densities/discrete.h>
#include <simrun/densities/multivariate.h>
#include <simrun/math/cholesky.h>
#include <simrun/math/linear_algebra.h>
#include <simrun/math/special.h>
#include <simrun/random/arrays.h>
#include <simrun/random/bridge.h>
#include <simrun/random/counts.h>
#include <simrun/random/reals.h>

// The device's compiler gets one of these only if the model calls a function in it.
#include <simrun/densities/beta_binomial.h> // on demand
#include <simrun/densities/chi_square.h>    // on demand
#include <simrun/densities/elliptical.h>    // on demand
#include <simrun/densities/extremes.h>      // on demand
#include <simrun/densities/hmm.h>           // on demand
#include <simrun/densities/multinomial.h>   // on demand
#include <simrun/densities/ordinal.h>       // on demand
#include <simrun/densities/skew_normal.h>   // on demand
#include <simrun/densities/von_mises.h>     // on demand
#include <simrun/math/beta.h>               // on demand
#include <simrun/math/covariances.h>        // on demand
#include <simrun/math/differences.h>        // on demand
#include <simrun/math/probit.h>             // on demand
#include <simrun/math/reductions.h>         // on demand
#include <simrun/missing.h>                 // on demand
#include <simrun/ode/control.h>             // on demand
#include <simrun/tails/closed_form.h>       // on demand
#include <simrun/tails/continuous.h>        // on demand
#include <simrun/tails/counts.h>            // on demand

#endif
