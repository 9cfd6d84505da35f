// The device library: densities, random draws and small dense linear algebra.
#ifndef SIMRUN_LIBRARY_H
#define SIMRUN_LIBRARY_H

#include <simrun/cholesky.h>
#include <simrun/continuous.h>
#include <simrun/discrete.h>

#endif
