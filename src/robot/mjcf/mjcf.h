// A file as MuJoCo's library has compiled it. Only this folder sees that library, in any version
// from 2.2.2 to 4.2.
#pragma once

#include <mujoco/mujoco.h>

#include "base/text.h"
#include "robot/robot.h"

typedef struct {
    Arena *arena;
    const char *path;
    mjModel *model;
    const char *const *disable_names, *const *enable_names; // of the flags, bit by bit
} Mjcf;

// In library.c. After success, call mjcf_close.
MUST_USE bool mjcf_open(Arena *arena, const char *path, Origin named_at, Mjcf *file, Error *err);
void mjcf_close(Mjcf *file);
MUST_USE const char *mjcf_read_text(Arena *arena, const char *path, Origin named_at, Error *err);

#define LATER_MUJOCO "build simrun with a later MuJoCo (./bootstrap --with-mujoco=DIR)"

// In misread.c. Refuses what MuJoCo 2 would read wrongly in the file, whose text this is.
MUST_USE bool mjcf_check_misread(const Mjcf *file, const char *text, Error *err);

// In members.c: the members of mjModel by name, for those that only some versions have.

// Row `row` of an array, at `column`; `otherwise` if this version lacks the array.
double mjcf_number(const Mjcf *file, const char *array, size_t row, size_t column,
                   double otherwise);

// Finds the first row that holds anything but `usual`. False if there is none, or no such array.
bool mjcf_find_unusual(const Mjcf *file, const char *array, double usual, size_t *row);

// A count such as "nflex", or 0.
size_t mjcf_count(const Mjcf *file, const char *name);

// Whether the file turns off the flag of that name.
bool mjcf_disables(const Mjcf *file, const char *flag);

// For a message: "joint 'knee'", or "joint 3". `kind` is body, joint, geom, tendon, actuator,
// equality or pair.
typedef struct {
    char chars[96];
} Label;

Label mjcf_label(const Mjcf *file, const char *kind, size_t number);

// In features.c. Refuses what would change the motion and is not built, contacts apart.
MUST_USE bool mjcf_check_features(const Mjcf *file, Error *err);

// Always false.
bool mjcf_refuse(const Mjcf *file, const char *owner, const char *feature, const char *remedy,
                 Error *err);

// In pairs.c. The robot has its bodies and geoms.
MUST_USE bool mjcf_find_pairs(const Mjcf *file, RobotModel *robot, Error *err);

MUST_USE bool mjcf_softness(const Mjcf *file, const char *owner, const double *solref,
                            const double *solimp, double margin, Softness *softness, Error *err);
