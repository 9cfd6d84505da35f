// Which geoms may touch, and with what parameters. The rules are those of MuJoCo 4.2, whichever
// version read the file: so margins add up, and `gap` changes no force.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "robot/mjcf/mjcf.h"

enum { MOST_PAIRS = 2000 };

// A pair's parameters, as MJCF has them.
typedef struct {
    int condim;
    double friction[2], solref[mjNREF], solimp[mjNIMP], margin;
} Parameters;

static double clamp_impedance(double value) {
    return fmin(fmax(value, mjMINIMP), mjMAXIMP);
}

bool mjcf_softness(const Mjcf *file, const char *owner, const double *solref, const double *solimp,
                   double margin, Softness *softness, Error *err) {
    if ((solref[0] > 0) != (solref[1] > 0))
        return refuse(err, (Origin){.file = file->path},
                      "%s has a solref of mixed signs; give it two positive numbers, or none",
                      owner);
    double deep = clamp_impedance(solimp[1]);
    *softness = (Softness){.stiffness = -solref[0] / (deep * deep),
                           .damping = -solref[1] / deep,
                           .shallow = clamp_impedance(solimp[0]),
                           .deep = deep,
                           .width = solimp[2],
                           .midpoint = clamp_impedance(solimp[3]),
                           .power = fmax(solimp[4], 1),
                           .margin = margin};
    if (solref[0] > 0) {
        double shortest = mjcf_disables(file, "refsafe") ? 0 : 2 * file->model->opt.timestep;
        double time = deep * fmax(solref[0], shortest);
        softness->stiffness = 1 / (time * time * solref[1] * solref[1]);
        softness->damping = 2 / time;
    }
    if (softness->width <= mjMINVAL) {
        softness->shallow = softness->deep = (softness->shallow + deep) / 2;
        softness->width = 1;
    }
    return true;
}

static Parameters of_explicit_pair(const mjModel *model, size_t i) {
    Parameters pair = {model->pair_dim[i], .margin = model->pair_margin[i]};
    memcpy(pair.friction, model->pair_friction + 5 * i, sizeof pair.friction);
    memcpy(pair.solref, model->pair_solref + mjNREF * i, sizeof pair.solref);
    memcpy(pair.solimp, model->pair_solimp + mjNIMP * i, sizeof pair.solimp);
    return pair;
}

static Parameters of_geoms(const mjModel *model, size_t a, size_t b) {
    Parameters pair = {.margin = model->geom_margin[a] + model->geom_margin[b]};
    if (model->geom_priority[a] != model->geom_priority[b])
        a = b = model->geom_priority[a] > model->geom_priority[b] ? a : b;
    pair.condim = model->geom_condim[model->geom_condim[a] > model->geom_condim[b] ? a : b];
    pair.friction[0] = pair.friction[1] =
        fmax(model->geom_friction[3 * a], model->geom_friction[3 * b]);
    const double *first = model->geom_solref + mjNREF * a,
                 *second = model->geom_solref + mjNREF * b;
    for (size_t k = 0; k < mjNREF; k++)
        pair.solref[k] =
            first[0] > 0 && second[0] > 0 ? (first[k] + second[k]) / 2 : fmin(first[k], second[k]);
    for (size_t k = 0; k < mjNIMP; k++)
        pair.solimp[k] =
            (model->geom_solimp[mjNIMP * a + k] + model->geom_solimp[mjNIMP * b + k]) / 2;
    return pair;
}

static const char *shape_name(const mjModel *model, size_t geom) {
    static const char *const names[] = {"plane",     "height field", "sphere", "capsule",
                                        "ellipsoid", "cylinder",     "box",    "mesh"};
    return model->geom_type[geom] <= mjGEOM_MESH ? names[model->geom_type[geom]] : "free shape";
}

static bool check_pair(const Mjcf *file, const RobotModel *robot, const RobotPair *pair, int condim,
                       const char *owner, Error *err) {
    const mjModel *model = file->model;
    size_t first = robot->geoms.items[pair->geoms[0]].type;
    size_t second = robot->geoms.items[pair->geoms[1]].type;
    char feature[64];
    snprintf(feature, sizeof feature, "contacts of %s against %s",
             shape_name(model, pair->geoms[0]), shape_name(model, pair->geoms[1]));
    if (second > (first == GEOM_PLANE ? GEOM_BOX : GEOM_CAPSULE))
        return mjcf_refuse(file, owner, feature,
                           "use spheres and capsules, or keep these two apart with contype and "
                           "conaffinity",
                           err);
    if (condim > 3)
        return mjcf_refuse(file, owner, "a condim over 3", "use 1 or 3", err);
    if (condim == 3 && model->opt.cone != mjCONE_PYRAMIDAL)
        return mjcf_refuse(file, "<option>", "cone=\"elliptic\"", "use pyramidal", err);
    return robot->pairs.count < MOST_PAIRS ||
           refuse(err, (Origin){.file = file->path},
                  "more than %d pairs of geoms may touch; keep some apart with contype and "
                  "conaffinity",
                  MOST_PAIRS);
}

static size_t weld_of(const RobotModel *robot, size_t geom) {
    return robot->bodies.items[robot->geoms.items[geom].body].weld;
}

static bool add_pair(const Mjcf *file, RobotModel *robot, size_t a, size_t b, Parameters given,
                     Error *err) {
    if (weld_of(robot, a) == weld_of(robot, b))
        return true;
    bool swaps = robot->geoms.items[a].type > robot->geoms.items[b].type;
    RobotPair pair = {.geoms = {swaps ? b : a, swaps ? a : b}};
    for (size_t k = 0; given.condim > 1 && k < 2; k++)
        pair.friction[k] = fmax(given.friction[k], mjMINMU);
    char owner[2 * sizeof(Label) + 32];
    snprintf(owner, sizeof owner, "the pair of %s and %s",
             mjcf_label(file, "geom", pair.geoms[0]).chars,
             mjcf_label(file, "geom", pair.geoms[1]).chars);
    return check_pair(file, robot, &pair, given.condim, owner, err) &&
           mjcf_softness(file, owner, given.solref, given.solimp, given.margin, &pair.softness,
                         err) &&
           LIST_PUSH(file->arena, &robot->pairs, pair, err);
}

static bool is_explicit(const mjModel *model, int a, int b) {
    for (int i = 0; i < model->npair; i++)
        if ((model->pair_geom1[i] == a && model->pair_geom2[i] == b) ||
            (model->pair_geom1[i] == b && model->pair_geom2[i] == a))
            return true;
    return false;
}

// A signature has the lower body in its upper half. Before 3.0 it counted bodies from 1.
static bool is_excluded(const mjModel *model, int a, int b) {
    int base = mjVERSION_HEADER < 300;
    for (int i = 0; i < model->nexclude; i++)
        if (model->exclude_signature[i] == ((a + base) << 16) + b + base)
            return true;
    return false;
}

static bool may_touch(const Mjcf *file, const RobotModel *robot, size_t a, size_t b) {
    const mjModel *model = file->model;
    const RobotBody *bodies = robot->bodies.items;
    TRY((model->geom_contype[a] & model->geom_conaffinity[b]) ||
        (model->geom_contype[b] & model->geom_conaffinity[a]));
    size_t first = weld_of(robot, a), second = weld_of(robot, b);
    bool are_joined = first && second &&
                      (bodies[bodies[second].parent].weld == first ||
                       bodies[bodies[first].parent].weld == second);
    TRY(!are_joined || mjcf_disables(file, "filterparent"));
    return !is_explicit(model, (int)a, (int)b) &&
           !is_excluded(model, model->geom_bodyid[a], model->geom_bodyid[b]);
}

bool mjcf_find_pairs(const Mjcf *file, RobotModel *robot, Error *err) {
    const mjModel *model = file->model;
    if (mjcf_disables(file, "contact") || mjcf_disables(file, "constraint"))
        return true;
    for (size_t i = 0; i < (size_t)model->npair; i++)
        TRY(add_pair(file, robot, (size_t)model->pair_geom1[i], (size_t)model->pair_geom2[i],
                     of_explicit_pair(model, i), err));
    for (size_t a = 0; a < robot->geoms.count; a++)
        for (size_t b = a + 1; b < robot->geoms.count; b++)
            TRY(!may_touch(file, robot, a, b) ||
                add_pair(file, robot, a, b, of_geoms(model, a, b), err));
    return true;
}
