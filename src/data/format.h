// Which kind of file an input is.
#pragma once

#include "data/input.h"

typedef enum { FORMAT_CSV, FORMAT_JSON, FORMAT_HDF5, FORMAT_NPY } Format;

// Also sets input->bytes. A format that simrun cannot read is refused by its name.
MUST_USE bool format_of(Input *input, Format *format, Error *err);
