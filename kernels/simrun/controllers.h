// Layers of small neural networks. Arrays follow arrays.h: they may be in any address space, and an
// output overlaps no other argument. `activation` names any function of one real.
#ifndef SIMRUN_CONTROLLERS_H
#define SIMRUN_CONTROLLERS_H

#include <simrun/math/elementary.h>
#include <simrun/math/linear_algebra.h>

SIMRUN_INLINE real quick_logistic_partials(real x, real *d_x) {
    real value = SIMRUN_QUICK_RECIPROCAL(1 + SIMRUN_QUICK_EXP(-x));
    *d_x = value * (1 - value);
    return value;
}

// 1 / (1 + exp(-x)), within 3 REAL_EPSILON.
SIMRUN_INLINE real quick_logistic(real x) {
    real unused;
    return quick_logistic_partials(x, &unused);
}

// tanh(x), within 6 REAL_EPSILON: an absolute error, so tiny values are not resolved.
SIMRUN_INLINE real quick_tanh(real x) {
    return 2 * quick_logistic(2 * x) - 1;
}

SIMRUN_INLINE real relu(real x) {
    return x < 0 ? 0 : x;
}

SIMRUN_INLINE real identity(real x) {
    return x;
}

typedef struct {
    simrun_array weights, bias, input;
    int inputs;
} simrun_layer;

SIMRUN_INLINE real simrun_net_input(simrun_layer layer, int unit) {
    real sum = simrun_get(layer.bias, unit);
    SIMRUN_EACH_ELEMENT(i, layer.inputs,
                        sum += simrun_get(layer.weights, unit * layer.inputs + i) *
                               simrun_get(layer.input, i));
    return sum;
}

SIMRUN_INLINE void simrun_leak(simrun_array state, simrun_array retention, int unit, real target) {
    real gap = simrun_get(state, unit) - target;
    simrun_set(state, unit, target + simrun_get(retention, unit) * gap);
}

#define SIMRUN_LAYER(weights, bias, input, inputs)                             \
    (simrun_layer) {                                                           \
        SIMRUN_ARRAY(weights), SIMRUN_ARRAY(bias), SIMRUN_ARRAY(input), inputs \
    }

// out[units] = activation(weights[units][inputs] input[inputs] + bias[units])
SIMRUN_SIGNATURE(void dense_layer(real out[units], const real weights[units * inputs],
                                  const real bias[units], const real input[inputs], int units,
                                  int inputs, real activation(real x)));
#define dense_layer(out, weights, bias, input, units, inputs, activation)                        \
    ({                                                                                           \
        simrun_array simrun_out = SIMRUN_WRITABLE(out);                                          \
        simrun_layer simrun_this = SIMRUN_LAYER(weights, bias, input, inputs);                   \
        SIMRUN_EACH_ELEMENT(simrun_unit, units,                                                  \
                            simrun_set(simrun_out, simrun_unit,                                  \
                                       activation(simrun_net_input(simrun_this, simrun_unit)))); \
    })

// state[units] = retention state + (1 - retention) activation(weights input + bias), unit by unit.
// To connect the units to each other, put a copy of the state among the inputs.
SIMRUN_SIGNATURE(void leaky_layer(real state[units], const real weights[units * inputs],
                                  const real bias[units], const real retention[units],
                                  const real input[inputs], int units, int inputs,
                                  real activation(real x)));
#define leaky_layer(state, weights, bias, retention, input, units, inputs, activation)            \
    ({                                                                                            \
        simrun_array simrun_state = SIMRUN_WRITABLE(state);                                       \
        simrun_array simrun_retention = SIMRUN_ARRAY(retention);                                  \
        simrun_layer simrun_this = SIMRUN_LAYER(weights, bias, input, inputs);                    \
        SIMRUN_EACH_ELEMENT(simrun_unit, units,                                                   \
                            simrun_leak(simrun_state, simrun_retention, simrun_unit,              \
                                        activation(simrun_net_input(simrun_this, simrun_unit)))); \
    })

#endif
