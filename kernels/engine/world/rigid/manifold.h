// The points at which two shapes touch, or soon will: two where edges lie along each other, so that
// a box can rest on its side.
#ifndef SIMRUN_RIGID_MANIFOLD_H
#define SIMRUN_RIGID_MANIFOLD_H

#include <simrun/physics/overlaps.h>

typedef struct {
    real2 normal; // in which the first shape leaves the second
    real2 point[2];
    real gap[2];
    int points;
} simrun_patch;

SIMRUN_INLINE simrun_patch simrun_patch_at(Contact contact) {
    return (simrun_patch){
        contact.normal, {contact.point, contact.point}, {contact.gap, contact.gap}, 1};
}

// The ends of the part of the shape's nearest edge that faces a side of `faced`.
SIMRUN_INLINE simrun_patch simrun_clip_edge(Shape shape, Shape faced, real2 outwards) {
    faced = simrun_facing(faced, outwards);
    shape = simrun_facing(shape, outwards);
    real2 middle = faced.centre + faced.extent.x * outwards;
    real2 ends[2] = {turn_back(simrun_corner(shape, 2) - middle, outwards),
                     turn_back(simrun_corner(shape, 1) - middle, outwards)};
    real2 edge = ends[1] - ends[0];
    real slope = edge.y > 0 ? edge.x / edge.y : 0, reach = faced.extent.y;
    simrun_patch patch = {outwards, .points = ends[0].y <= reach && ends[1].y >= -reach ? 2 : 0};
    for (int k = 0; k < 2; k++) {
        real y = simrun_limited(ends[k].y, reach);
        patch.gap[k] = ends[k].x + slope * (y - ends[k].y) - shape.radius - faced.radius;
        patch.point[k] = middle + turn_by((real2)(faced.radius + patch.gap[k] / 2, y), outwards);
    }
    return patch;
}

// Lengths under `slop` m count for nothing.
SIMRUN_INLINE simrun_patch simrun_find_patch(Shape a, Shape b, real slop) {
    if (a.is_disc || b.is_disc)
        return simrun_patch_at(find_contact(a, b));
    // The side of b is preferred, so that the choice does not flicker between parallel sides.
    simrun_face of_a = simrun_clearest_face(a, b), of_b = simrun_clearest_face(b, a);
    bool is_bs = of_b.gap + slop / 16 >= of_a.gap;
    simrun_face face = is_bs ? of_b : of_a;
    simrun_patch patch = simrun_clip_edge(is_bs ? a : b, is_bs ? b : a, face.outwards);
    patch.normal = is_bs ? face.outwards : -face.outwards;
    real radii = a.radius + b.radius, least = simrun_lesser(patch.gap[0], patch.gap[1]);
    if (radii == 0) {
        // A box rests a little deep in a floor, and would catch on the edge of its next tile.
        real2 tangent = perpendicular(patch.normal);
        real shared_width = simrun_reach(a, tangent) + simrun_reach(b, tangent) -
                            simrun_abs(simrun_dot_2d(b.centre - a.centre, tangent));
        if (shared_width < slop)
            return patch.points = 0, patch;
    }
    if (!patch.points || (face.gap > 0 && least + radii > face.gap + slop / 16)) {
        Contact nearest = find_contact(a, b);
        if (!patch.points || nearest.gap < least - slop / 16)
            return simrun_patch_at(nearest);
    }
    if (squared_length(patch.point[1] - patch.point[0]) < slop * slop)
        return simrun_patch_at((Contact){least, patch.normal, patch.point[0]});
    return patch;
}

#endif
