// A finished result ends with its run's last checkpoint, from which a longer run goes on. It lies
// after the HDF5 data, where no reader of HDF5 or netCDF looks.
#pragma once

#include "store/result.h"
#include "store/workplace.h"

// Closes the result, and moves place->draft to its end.
MUST_USE bool final_state_attach(Result *result, const Workplace *place, Error *err);

// Copies the checkpoint at the end of the file to place->draft. Clears `is_found` unless a whole
// one is there.
MUST_USE bool final_state_extract(const char *path, const Workplace *place, bool *is_found,
                                  Error *err);
