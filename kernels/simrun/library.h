// The device library: densities, random draws and small dense linear algebra. on_demand.h has more.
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

#endif
