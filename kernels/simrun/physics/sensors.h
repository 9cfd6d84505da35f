// What a robot senses. Each function looks at one shape or point, and the model loops over its
// world. Angles are from the robot's heading; beams and sectors count from right to left.
#ifndef SIMRUN_SENSORS_H
#define SIMRUN_SENSORS_H

#include <simrun/math/linear_algebra.h>
#include <simrun/physics/overlaps.h>
#include <simrun/physics/rays.h>
#include <simrun/rng.h>

// Infrared sensors around a round robot. One that points an angle a away from an obstacle's
// nearest point reads ((range - gap) / (range - saturation))^2 - focus (1 - cos a), from 0 to 1.
typedef struct {
    real radius;     // m: the robot's; gaps are measured from its rim
    real range;      // m: the gap at which the reading ends
    real saturation; // m: the gap up to which a sensor that points at the obstacle reads 1
    real nearest;    // m: a smaller gap reads like this one
    real focus;      // the larger, the narrower each sensor's lobe
} Proximity;

// Adds an obstacle to readings[count], which start at 0, of sensors at bearings[count] in rad.
SIMRUN_SIGNATURE(void sense_proximity(real readings[count], const real bearings[count], int count,
                                      Proximity sensor, Pose pose, Shape obstacle));
#define sense_proximity(readings, bearings, count, sensor, pose, obstacle)                         \
    simrun_sense_proximity(SIMRUN_WRITABLE(readings), SIMRUN_ARRAY(bearings), count, sensor, pose, \
                           obstacle)

SIMRUN_INLINE void simrun_add_echo(simrun_array readings, int i, real echo) {
    simrun_set(readings, i, simrun_lesser(simrun_get(readings, i) + simrun_greater(echo, 0), 1));
}

SIMRUN_INLINE void simrun_sense_proximity(simrun_array readings, simrun_array bearings, int count,
                                          Proximity sensor, Pose pose, Shape obstacle) {
    real2 centre = (real2)(pose.x, pose.y);
    if (!simrun_is_within(obstacle, centre, sensor.radius + sensor.range))
        return;
    Contact contact = simrun_disc_contact(centre, sensor.radius, obstacle);
    real2 towards = sensor.focus * turn_back(-contact.normal, direction_of(pose.heading));
    real gap = simrun_greater(contact.gap, sensor.nearest);
    real closeness = (sensor.range - gap) * (1 / (sensor.range - sensor.saturation));
    real sideways = closeness * closeness - sensor.focus;
    SIMRUN_EACH_ELEMENT(
        i, count,
        simrun_add_echo(readings, i,
                        sideways + simrun_dot_2d(towards, direction_of(simrun_get(bearings, i)))));
}

// Beams from the robot's centre, through the middles of equal sectors.
typedef struct {
    int beams;
    real field; // rad: the whole width, up to 2 pi
    real range; // m
} Lidar;

// Starts a scan: each of distances[lidar.beams] is the lidar's range.
SIMRUN_SIGNATURE(void clear_lidar(real distances[lidar.beams], Lidar lidar));
#define clear_lidar(distances, lidar) simrun_clear_lidar(SIMRUN_WRITABLE(distances), lidar)

SIMRUN_INLINE void simrun_clear_lidar(simrun_array distances, Lidar lidar) {
    SIMRUN_EACH_ELEMENT(i, lidar.beams, simrun_set(distances, i, lidar.range));
}

// Shortens the distances, in m, of the beams that hit an obstacle.
SIMRUN_SIGNATURE(void sense_lidar(real distances[lidar.beams], Lidar lidar, Pose pose,
                                  Shape obstacle));
#define sense_lidar(distances, lidar, pose, obstacle) \
    simrun_sense_lidar(SIMRUN_WRITABLE(distances), lidar, pose, obstacle)

SIMRUN_INLINE real simrun_cast_beam(Lidar lidar, int beam, Pose pose, Shape obstacle) {
    real2 bearing = direction_of(lidar.field * (2 * beam + 1 - lidar.beams) / (2 * lidar.beams));
    real2 direction = turn_by(bearing, direction_of(pose.heading));
    return ray_cast((real2)(pose.x, pose.y), direction, obstacle);
}

SIMRUN_INLINE void simrun_sense_lidar(simrun_array distances, Lidar lidar, Pose pose,
                                      Shape obstacle) {
    if (!simrun_is_within(obstacle, (real2)(pose.x, pose.y), lidar.range))
        return;
    SIMRUN_EACH_ELEMENT(i, lidar.beams,
                        simrun_set(distances, i,
                                   simrun_lesser(simrun_get(distances, i),
                                                 simrun_cast_beam(lidar, i, pose, obstacle))));
}

// A camera that looks straight ahead, and tells only which sector of its field a point is in.
typedef struct {
    int sectors;
    real field;  // rad: the whole width, up to 2 pi
    real range;  // m
    real offset; // m ahead of the robot's centre
} Camera;

// Rises with the angle of v, from -2 at -pi to 2 at pi, without an arctangent.
SIMRUN_INLINE real simrun_pseudo_angle(real2 v) {
    real size = simrun_greater(simrun_abs(v.x) + simrun_abs(v.y), REAL_MIN);
    return simrun_side_of(v.y) * (1 - v.x * SIMRUN_QUICK_RECIPROCAL(size));
}

// The sector that a point is in, or -1 out of view. blocks_sight tells whether it is hidden.
SIMRUN_INLINE int camera_sector(Camera camera, Pose pose, real2 point) {
    real2 seen = seen_from(pose, point) - (real2)(camera.offset, 0);
    if (squared_length(seen) > camera.range * camera.range)
        return -1;
    real angle = simrun_pseudo_angle(seen);
    real edge = simrun_abs(simrun_pseudo_angle(direction_of(camera.field / 2)));
    int sector = 0;
    SIMRUN_EACH_ELEMENT(i, camera.sectors - 1,
                        sector += angle >= simrun_pseudo_angle(direction_of(
                                               camera.field * (2 * i + 2 - camera.sectors) /
                                               (2 * camera.sectors))));
    return simrun_abs(angle) <= edge ? sector : -1;
}

// Whether a sensor that looks down, `ahead` and `left` m from the centre, is over a patch of floor.
SIMRUN_INLINE bool sense_ground(Pose pose, real ahead, real left, Shape patch) {
    return shape_contains(patch, point_at(pose, ahead, left));
}

// A reading with normal noise, kept between 0 and `largest`. Without noise it draws nothing.
SIMRUN_INLINE real noisy_reading(Rng *rng, real reading, real deviation, real largest) {
    if (deviation == 0)
        return reading;
    return simrun_lesser(simrun_greater(reading + deviation * rng_normal(rng), 0), largest);
}

// A yes or no that is wrong with the given probability. Without noise it draws nothing.
SIMRUN_INLINE bool noisy_flag(Rng *rng, bool flag, real probability) {
    return flag != (probability > 0 && rng_uniform(rng) < probability);
}

#endif
