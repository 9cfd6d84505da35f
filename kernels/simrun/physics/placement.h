// Random placement without overlap.
#ifndef SIMRUN_PLACEMENT_H
#define SIMRUN_PLACEMENT_H

#include <simrun/physics/overlaps.h>
#include <simrun/rng.h>

// A free share of 2% is missed twice in a billion placements.
#define SIMRUN_PLACEMENT_DRAWS 1000

// Moves a shape to a uniform point among those that keep it inside a box. False if there are none.
SIMRUN_INLINE bool simrun_draw_centre(Rng *rng, Shape *shape, Shape region) {
    real2 reach = (real2)(simrun_reach(*shape, region.axis),
                          simrun_reach(*shape, perpendicular(region.axis)));
    real2 play = region.extent - reach - shape->radius;
    real along = rng_uniform(rng), across = rng_uniform(rng);
    shape->centre = region.centre + turn_by((2 * (real2)(along, across) - 1) * play, region.axis);
    return play.x >= 0 && play.y >= 0;
}

// A centre for `shape`, as a real2: uniform among those that keep it inside the box `region` and
// clear of shapes 0 to count - 1, which the model's `shape_of(world, i)` gives. If there is no
// room, the run fails, and later calls return at once.
SIMRUN_SIGNATURE(real2 place_apart(const void *c, Shape shape, Shape region, int count,
                                   Shape shape_of(const void *world, int i), const void *world));
#define place_apart(c, shape, region, count, shape_of, world)                               \
    ({                                                                                      \
        Context *simrun_c = c;                                                              \
        Shape simrun_new = shape, simrun_region = region;                                   \
        int simrun_count = count, simrun_clear = -1;                                        \
        for (int simrun_draw = 0; simrun_clear < simrun_count && !simrun_c->simrun_failure; \
             simrun_draw++) {                                                               \
            if (!simrun_draw_centre(simrun_c->rng, &simrun_new, simrun_region))             \
                fail_run(simrun_c, "place_apart was given a shape larger than its region"); \
            if (simrun_draw == SIMRUN_PLACEMENT_DRAWS)                                      \
                fail_run(simrun_c, "place_apart found no room in 1000 draws; "              \
                                   "use fewer or smaller shapes, or a larger region");      \
            for (simrun_clear = 0; simrun_clear < simrun_count; simrun_clear++)             \
                if (shapes_overlap(simrun_new, shape_of(world, simrun_clear)))              \
                    break;                                                                  \
        }                                                                                   \
        simrun_new.centre;                                                                  \
    })

#endif
