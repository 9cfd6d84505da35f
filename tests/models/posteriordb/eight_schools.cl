#include <simrun/posterior.h>

#include "../../../models/eight_schools.cl"
