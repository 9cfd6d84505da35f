// Ordinary differential equations. The host expands this macro as if the model had defined it, so
// that the gradient writer sees plain loops around calls of the author's function.
//
// Advances state[n] from time t0 to t1 by `steps` equal steps of the classical Runge-Kutta method.
// `rhs(real *rate, real t, const real *state, ...)` gets the remaining arguments; n is a constant.
#define ode_rk4(rhs, state, n, t0, t1, steps, ...)                                         \
    do {                                                                                   \
        int rk4_steps = (steps);                                                           \
        real rk4_t0 = (t0), rk4_h = ((t1)-rk4_t0) / rk4_steps;                             \
        for (int rk4_step = 0; rk4_step < rk4_steps; rk4_step++) {                         \
            real rk4_t = rk4_t0 + rk4_step * rk4_h;                                        \
            real rk4_y1[n], rk4_y2[n], rk4_y3[n], rk4_y4[n];                               \
            real rk4_k1[n], rk4_k2[n], rk4_k3[n], rk4_k4[n];                               \
            for (int rk4_i = 0; rk4_i < (n); rk4_i++)                                      \
                rk4_y1[rk4_i] = (state)[rk4_i];                                            \
            rhs(rk4_k1, rk4_t, rk4_y1, ##__VA_ARGS__);                                     \
            for (int rk4_i = 0; rk4_i < (n); rk4_i++)                                      \
                rk4_y2[rk4_i] = rk4_y1[rk4_i] + 0.5 * rk4_h * rk4_k1[rk4_i];               \
            rhs(rk4_k2, rk4_t + 0.5 * rk4_h, rk4_y2, ##__VA_ARGS__);                       \
            for (int rk4_i = 0; rk4_i < (n); rk4_i++)                                      \
                rk4_y3[rk4_i] = rk4_y1[rk4_i] + 0.5 * rk4_h * rk4_k2[rk4_i];               \
            rhs(rk4_k3, rk4_t + 0.5 * rk4_h, rk4_y3, ##__VA_ARGS__);                       \
            for (int rk4_i = 0; rk4_i < (n); rk4_i++)                                      \
                rk4_y4[rk4_i] = rk4_y1[rk4_i] + rk4_h * rk4_k3[rk4_i];                     \
            rhs(rk4_k4, rk4_t + rk4_h, rk4_y4, ##__VA_ARGS__);                             \
            for (int rk4_i = 0; rk4_i < (n); rk4_i++)                                      \
                (state)[rk4_i] +=                                                          \
                    rk4_h / 6 *                                                            \
                    (rk4_k1[rk4_i] + 2 * (rk4_k2[rk4_i] + rk4_k3[rk4_i]) + rk4_k4[rk4_i]); \
        }                                                                                  \
    } while (0)
