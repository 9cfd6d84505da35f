// Gauss and Legendre's rule on 0 to 1, for a smooth function that falls from 1 to no less than
// exp(-SIMRUN_QUADRATURE_FALL). What lies beyond that is below a rounding.
#ifndef SIMRUN_QUADRATURE_H
#define SIMRUN_QUADRATURE_H

#include <simrun/core.h>

#define SIMRUN_QUADRATURE_FALL (SIMRUN_DOUBLE ? 40 : 19)
#define SIMRUN_QUADRATURE_PANELS (SIMRUN_DOUBLE ? 3 : 1)
#define SIMRUN_QUADRATURE_POINTS (16 * SIMRUN_QUADRATURE_PANELS)

// The lower half of the rule with 16 points: each node, and its weight.
constant real SIMRUN_LEGENDRE[8][2] = {
    {0.005299532504175033, 0.013576229705877048}, {0.02771248846338371, 0.031126761969323947},
    {0.06718439880608412, 0.04757925584124639},   {0.12229779582249849, 0.06231448562776694},
    {0.19106187779867811, 0.07479799440828837},   {0.2709916111713863, 0.08457825969750127},
    {0.35919822461037054, 0.09130170752246179},   {0.4524937450811813, 0.09472530522753425},
};

SIMRUN_INLINE real simrun_quadrature_node(int i) {
    real node = SIMRUN_LEGENDRE[i % 8][0];
    return (i / 16 + (i % 16 < 8 ? node : 1 - node)) / SIMRUN_QUADRATURE_PANELS;
}

SIMRUN_INLINE real simrun_quadrature_weight(int i) {
    return SIMRUN_LEGENDRE[i % 8][1] / SIMRUN_QUADRATURE_PANELS;
}

#endif
