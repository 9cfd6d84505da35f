// How a model comes by its robot. Each of these does nothing for a model without one.
#pragma once

#include "model/model.h"

// Loads [model] robot, sets its sizes, and shows the library its names.
MUST_USE bool robot_attach(Model *model, const Config *config, Error *err);

// Sees each header that the model includes.
MUST_USE bool robot_take_header(Model *model, const char *header, Origin origin, Error *err);

// Refuses a robot that the model does not include.
MUST_USE bool robot_check_used(const Model *model, const Config *config, Error *err);

// Lets the host run the model, with a robot that has no dynamics. A density must not be run so.
MUST_USE bool robot_stand_in(const Model *model, Error *err);

// Lanes that share a world's robot all run its agent's hooks, and only one runs the others. Finds
// what that needs and the model is not, or NULL.
MUST_USE bool robot_obstacle_to_lanes(const Model *model, const char **obstacle, Error *err);

// Writes its code, which follows the library's headers.
MUST_USE bool robot_write(const Model *model, Source *source, Error *err);
