// The physics library: robots in a plane. Units are metres, seconds, kilograms and radians, and
// angles run anticlockwise.
#ifndef SIMRUN_PHYSICS_H
#define SIMRUN_PHYSICS_H

#include <simrun/controllers.h>
#include <simrun/physics/bodies.h>
#include <simrun/physics/motion.h>
#include <simrun/physics/placement.h>
#include <simrun/physics/sensors.h>

#endif
