// The standard normal steps of a random walk, drawn so that Sobol points serve it well. Their first
// coordinates are the most even, so those set the walk's end, then its middle, and so on. With
// random numbers the order gains nothing, and each step is a plain normal draw.
#ifndef SIMRUN_RANDOM_BRIDGE_H
#define SIMRUN_RANDOM_BRIDGE_H

#include <simrun/rng.h>

#define SIMRUN_BRIDGE_STRETCHES 32

// The walk is cut into stretches, whose rises are drawn at the start.
typedef struct {
    int steps, stretches_log2;
    int stretch, steps_left; // the next to begin, and the steps still to come before it
    real rise_left;          // of those steps
    real rises[SIMRUN_BRIDGE_STRETCHES];
} BrownianBridge;

SIMRUN_INLINE int simrun_steps_before(const BrownianBridge *bridge, int stretch) {
    return (long)stretch * bridge->steps >> bridge->stretches_log2;
}

// The rise over the first `part` of `steps` steps that rise by `rise` in all.
SIMRUN_INLINE real simrun_rng_part_of_rise(Rng *rng, real rise, int part, int steps) {
    real share = (real)part / steps;
    return share * rise + simrun_sqrt(share * (steps - part)) * rng_normal(rng);
}

SIMRUN_INLINE BrownianBridge rng_brownian_bridge(Rng *rng, int steps) {
    BrownianBridge bridge = {0};
#if SIMRUN_SOBOL_DIMENSIONS
    if (steps < 1)
        return bridge;
    bridge.steps = steps;
    bridge.stretches_log2 = 31 - clz(min(steps, SIMRUN_BRIDGE_STRETCHES));
    bridge.rises[0] = simrun_sqrt(steps) * rng_normal(rng);
    int stretches = 1 << bridge.stretches_log2;
    for (int width = stretches; width > 1; width /= 2)
        for (int first = 0; first < stretches; first += width) {
            int begin = simrun_steps_before(&bridge, first), middle = first + width / 2;
            real whole = bridge.rises[first];
            real early =
                simrun_rng_part_of_rise(rng, whole, simrun_steps_before(&bridge, middle) - begin,
                                        simrun_steps_before(&bridge, first + width) - begin);
            bridge.rises[first] = early;
            bridge.rises[middle] = whole - early;
        }
#endif
    return bridge;
}

// Past the bridge's last step, the draws are plain.
SIMRUN_INLINE real rng_bridge_step(Rng *rng, BrownianBridge *bridge) {
#if SIMRUN_SOBOL_DIMENSIONS
    if (bridge->steps_left == 0 && bridge->steps &&
        bridge->stretch >> bridge->stretches_log2 == 0) {
        int stretch = bridge->stretch++;
        bridge->rise_left = bridge->rises[stretch];
        bridge->steps_left =
            simrun_steps_before(bridge, stretch + 1) - simrun_steps_before(bridge, stretch);
    }
    if (bridge->steps_left > 0) {
        int steps = bridge->steps_left--;
        real step = steps == 1 ? bridge->rise_left
                               : simrun_rng_part_of_rise(rng, bridge->rise_left, 1, steps);
        bridge->rise_left -= step;
        return step;
    }
#endif
    return rng_normal(rng);
}

#endif
