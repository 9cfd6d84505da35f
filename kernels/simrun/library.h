// The device library: densities, random draws and small dense linear algebra.
#ifndef SIMRUN_LIBRARY_H
#define SIMRUN_LIBRARY_H

#include <simrun/bounded.h>
#include <simrun/categorical.h>
#include <simrun/cholesky.h>
#include <simrun/continuous.h>
#include <simrun/discrete.h>
#include <simrun/linear_algebra.h>
#include <simrun/multivariate.h>
#include <simrun/random_arrays.h>
#include <simrun/random_counts.h>
#include <simrun/random_reals.h>
#include <simrun/special.h>

#endif
