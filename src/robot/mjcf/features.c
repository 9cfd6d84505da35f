// What a file may ask for that would change the motion, and that simrun does not build.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/spelling.h"
#include "robot/mjcf/mjcf.h"

enum { MOST_DOFS = 96, MOST_BODIES = 256 };

bool mjcf_refuse(const Mjcf *file, const char *owner, const char *feature, const char *remedy,
                 Error *err) {
    return refuse(err, (Origin){.file = file->path},
                  "%s has %s, which simrun does not simulate; %s", owner, feature, remedy);
}

// Arrays of mjModel that must hold one value. A version that lacks one refuses its attribute.
static const struct {
    const char *array, *kind, *feature;
    double usual;
} attributes[] = {
    {"body_mocapid", "body", "mocap", -1},
    {"body_gravcomp", "body", "gravcomp", 0},
    {"jnt_stiffnesspoly", "joint", "a polynomial stiffness", 0},
    {"jnt_plasticadr", "joint", "springyield", -1},
    {"dof_frictionloss", "dof", "frictionloss", 0},
    {"dof_dampingpoly", "dof", "a polynomial damping", 0},
    {"geom_surfacevel", "geom", "surfacevel", 0},
    {"geom_adhesion", "geom", "adhesion", 0},
    {"geom_solmix", "geom", "solmix", 1},
    {"pair_adhesion", "pair", "adhesion", 0},
    {"eq_active", "equality", "a constraint in force", 0},
    {"eq_active0", "equality", "a constraint in force", 0},
    {"tendon_limited", "tendon", "a range", 0},
    {"tendon_stiffness", "tendon", "stiffness", 0},
    {"tendon_stiffnesspoly", "tendon", "stiffness", 0},
    {"tendon_damping", "tendon", "damping", 0},
    {"tendon_dampingpoly", "tendon", "damping", 0},
    {"tendon_frictionloss", "tendon", "frictionloss", 0},
    {"tendon_armature", "tendon", "armature", 0},
    {"tendon_capnum", "tendon", "capstan friction", 0},
    {"actuator_dyntype", "actuator", "a dyntype", mjDYN_NONE},
    {"actuator_ctrlnum", "actuator", "other than one control", 1},
    {"actuator_outnum", "actuator", "other than one force", 1},
    {"actuator_delay", "actuator", "a delay", 0},
    {"actuator_damping", "actuator", "damping", 0},
    {"actuator_dampingpoly", "actuator", "damping", 0},
    {"actuator_armature", "actuator", "armature", 0},
};

static bool check_attributes(const Mjcf *file, Error *err) {
    for (size_t i = 0, row; i < LENGTH(attributes); i++) {
        if (!mjcf_find_unusual(file, attributes[i].array, attributes[i].usual, &row))
            continue;
        Label owner = strcmp(attributes[i].kind, "dof") == 0
                          ? mjcf_label(file, "joint", (size_t)file->model->dof_jntid[row])
                          : mjcf_label(file, attributes[i].kind, row);
        return mjcf_refuse(file, owner.chars, attributes[i].feature, "remove that", err);
    }
    if (mjcf_count(file, "nflex"))
        return mjcf_refuse(file, "the robot", "a flex", "remove that", err);
    return !mjcf_count(file, "nplugin") ||
           mjcf_refuse(file, "the robot", "a plugin", "remove that", err);
}

// `known` are those that are built, or that change no motion.
static bool check_flags(const Mjcf *file, int bits, const char *const *names, int count,
                        const char *known, const char *setting, Error *err) {
    for (int bit = 0; bit < count; bit++) {
        char name[32] = "", feature[64];
        for (size_t i = 0; names[bit][i] && i < sizeof name - 1; i++)
            name[i] = (char)tolower((unsigned char)names[bit][i]);
        snprintf(feature, sizeof feature, "%s=\"%s\"", name, setting);
        if (bits >> bit & 1 && !word_among(name, known))
            return mjcf_refuse(file, "<flag>", feature, "remove that", err);
    }
    return true;
}

static bool check_options(const Mjcf *file, Error *err) {
    const mjOption *options = &file->model->opt;
    if (options->integrator != mjINT_EULER && options->integrator != mjINT_RK4)
        return mjcf_refuse(file, "<option>", "an implicit or discrete integrator",
                           "use Euler or RK4", err);
    if (options->noslip_iterations > 0)
        return mjcf_refuse(file, "<option>", "noslip_iterations", "remove that", err);
    if (!(options->timestep > 0 && options->impratio > 0))
        return refuse(err, (Origin){.file = file->path}, "timestep and impratio must be above 0");
#if mjVERSION_HEADER < 300
    if (options->collision != mjCOL_ALL)
        return mjcf_refuse(file, "<option>", "collision", "use contype and <exclude>", err);
#else
    if (options->disableactuator)
        return mjcf_refuse(file, "<option>", "actuatorgroupdisable", "remove that", err);
#endif
#if mjVERSION_HEADER >= 4001000
    if (options->fricmix || options->solmix)
        return mjcf_refuse(file, "<option>", "fricmix or solmix", "remove that", err);
#endif
    return check_flags(file, options->disableflags, file->disable_names, mjNDISABLE,
                       "constraint limit contact gravity clampctrl filterparent actuation refsafe "
                       "eulerdamp equality frictionloss warmstart sensor midphase autoreset "
                       "nativeccd multiccd island",
                       "disable", err) &&
           check_flags(file, options->enableflags, file->enable_names, mjNENABLE,
                       "energy fwdinv invdiscrete sensornoise multiccd island", "enable", err);
}

static bool check_actuator(const Mjcf *file, size_t i, Error *err) {
    const mjModel *model = file->model;
    Label owner = mjcf_label(file, "actuator", i);
    int transmission = model->actuator_trntype[i];
    if (transmission != mjTRN_JOINT && transmission != mjTRN_JOINTINPARENT)
        return mjcf_refuse(file, owner.chars, "a tendon, site, slider-crank or body to act on",
                           "let it drive a joint", err);
    int type = model->jnt_type[model->actuator_trnid[2 * i]];
    if (transmission == mjTRN_JOINTINPARENT && (type == mjJNT_BALL || type == mjJNT_FREE))
        return mjcf_refuse(file, owner.chars, "jointinparent", "use joint", err);
    int gain = model->actuator_gaintype[i], bias = model->actuator_biastype[i];
    if ((gain != mjGAIN_FIXED && gain != mjGAIN_AFFINE) ||
        (bias != mjBIAS_NONE && bias != mjBIAS_AFFINE))
        return mjcf_refuse(file, owner.chars, "a gaintype or biastype that is not affine",
                           "use a motor, position or velocity actuator", err);
    return true;
}

static bool check_fluid(const Mjcf *file, Error *err) {
    const mjModel *model = file->model;
    bool has_fluid = model->opt.density > 0 || model->opt.viscosity > 0;
    for (size_t i = 0; has_fluid && i < (size_t)model->ngeom; i++)
        if (model->geom_fluid[i * mjNFLUID] > 0)
            return mjcf_refuse(file, mjcf_label(file, "geom", i).chars, "fluidshape=\"ellipsoid\"",
                               "remove that", err);
    return true;
}

static bool check_size(const Mjcf *file, Error *err) {
    size_t dofs = (size_t)file->model->nv, bodies = (size_t)file->model->nbody;
    Origin origin = {.file = file->path};
    if (dofs == 0)
        return refuse(err, origin, "nothing in this robot can move; give a body a joint");
    if (dofs > MOST_DOFS)
        return refuse(err, origin, "the robot has %zu degrees of freedom, over the limit of %d",
                      dofs, MOST_DOFS);
    return bodies <= MOST_BODIES ||
           refuse(err, origin, "the robot has %zu bodies, over the limit of %d", bodies,
                  MOST_BODIES);
}

bool mjcf_check_features(const Mjcf *file, Error *err) {
    TRY(check_options(file, err) && check_attributes(file, err) && check_fluid(file, err));
    for (size_t i = 0; i < (size_t)file->model->nu; i++)
        TRY(check_actuator(file, i, err));
    return check_size(file, err);
}
