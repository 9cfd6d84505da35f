// The physics library: robots in a plane. Units are metres, seconds, kilograms and radians, and
// angles run anticlockwise.
#ifndef SIMRUN_PHYSICS_H
#define SIMRUN_PHYSICS_H

#include <simrun/contacts.h>
#include <simrun/controllers.h>
#include <simrun/motion.h>
#include <simrun/placement.h>
#include <simrun/sensors.h>

#endif
