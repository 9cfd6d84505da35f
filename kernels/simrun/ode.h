// Ordinary differential equations. The host expands these macros as if the model had defined them,
// so that the gradient writer sees plain loops around calls of the author's function. This file
// holds nothing but macros.
//
// Each advances state[n] from time t0 to t1. `rhs(real *rate, real t, const real *state, ...)` gets
// the remaining arguments; n is a constant. src/passes/interpreter/solves.c finds a call by its
// variable ode__steps or ode__refinement, which it raises to get a finer solution.

#define SIMRUN_ODE_EACH(n) for (int ode__i = 0; ode__i < (n); ode__i++)

// By `steps` equal steps of the classical Runge-Kutta method.
#define ode_rk4(rhs, state, n, t0, t1, steps, ...)                                         \
    do {                                                                                   \
        int ode__steps = (steps);                                                          \
        real rk4_t0 = (t0), rk4_h = ((t1)-rk4_t0) / ode__steps;                            \
        for (int rk4_step = 0; rk4_step < ode__steps; rk4_step++) {                        \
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

// With error control, by the methods of ode/methods.h and the steps of ode/control.h.
#define ode_solve(rhs, state, n, t0, t1, ...) \
    SIMRUN_ODE_SOLVE(rhs, state, n, t0, t1, simrun_ode_usual_tolerance(), 0, ##__VA_ARGS__)
#define ode_solve_tol(rhs, state, n, t0, t1, relative, absolute, ...) \
    SIMRUN_ODE_SOLVE(rhs, state, n, t0, t1, relative, absolute, ##__VA_ARGS__)

// The gradient takes the steps' shares of the interval, and the Jacobian, as constants. Each method
// is then also a method of the same order for the derivatives of the solution.
//
// A trip begins by taking the change that the trip before has accepted. The backward sweep thus
// reads that verdict from its tape, and does not judge again with other rounding. The two loops
// have a short tape each. A call comes before any of the library's types, since a call is what
// makes the host read simrun/on_demand.h.
#define SIMRUN_ODE_SOLVE(rhs, state, n, t0, t1, relative, absolute, ...)                           \
    do {                                                                                           \
        int ode__refinement = 1;                                                                   \
        real ode__relative = simrun_detach(relative), ode__absolute = simrun_detach(absolute);     \
        simrun_ode_goal ode__goal = simrun_ode_aim(ode__relative, ode__absolute, ode__refinement); \
        simrun_ode_pace ode__pace = simrun_ode_begin(ode__goal);                                   \
        real ode__t0 = (t0), ode__span = (t1)-ode__t0;                                             \
        real ode__y[n], ode__change[n] = {0}, ode__peak[n] = {0};                                  \
        SIMRUN_ODE_EACH(n) ode__y[ode__i] = (state)[ode__i];                                       \
        while (ode__pace.outcome == SIMRUN_ODE_RUNNING)                                            \
            for (int ode__trip = 0; ode__trip < 32 && ode__pace.outcome == SIMRUN_ODE_RUNNING;     \
                 ode__trip++) {                                                                    \
                if (ode__pace.is_accepted)                                                         \
                    SIMRUN_ODE_EACH(n) ode__y[ode__i] += ode__change[ode__i];                      \
                real ode__t = ode__t0 + ode__pace.done * ode__span;                                \
                real ode__h = ode__pace.step * ode__span;                                          \
                real ode__error[n] = {0}, ode__push[n] = {0}, ode__gap[n] = {0};                   \
                if (ode__pace.is_stiff)                                                            \
                    SIMRUN_ODE_IMPLICIT_STEP(rhs, n, ##__VA_ARGS__);                               \
                else                                                                               \
                    SIMRUN_ODE_EXPLICIT_STEP(rhs, n, ##__VA_ARGS__);                               \
                SIMRUN_ODE_JUDGE_STEP(n);                                                          \
            }                                                                                      \
        int ode__outcome = simrun_ode_outcome(ode__pace.outcome);                                  \
        SIMRUN_ODE_EACH(n)                                                                         \
        (state)[ode__i] =                                                                          \
            ode__outcome == SIMRUN_ODE_SOLVED ? ode__y[ode__i] + ode__change[ode__i] : NAN;        \
    } while (0)

// A step sets `change` and its `error`. The size of `push` over that of `gap` estimates h times the
// greatest rate of decay.
#define SIMRUN_ODE_JUDGE_STEP(n)                                                                  \
    do {                                                                                          \
        real ode__largest = 0, ode__errors = 0, ode__pushes = 0, ode__gaps = 0;                   \
        SIMRUN_ODE_EACH(n) {                                                                      \
            ode__peak[ode__i] =                                                                   \
                simrun_ode_larger(ode__peak[ode__i], simrun_detach(ode__y[ode__i]));              \
            ode__largest = simrun_ode_larger(ode__largest, ode__peak[ode__i]);                    \
        }                                                                                         \
        SIMRUN_ODE_EACH(n) {                                                                      \
            real ode__weight = simrun_ode_weight(                                                 \
                ode__goal, ode__pace.steps, simrun_detach(ode__y[ode__i]),                        \
                simrun_detach(ode__change[ode__i]), ode__peak[ode__i], ode__largest);             \
            ode__errors = simrun_ode_larger(ode__errors, ode__weight * ode__error[ode__i]);       \
            ode__pushes = simrun_ode_larger(ode__pushes, ode__weight * ode__push[ode__i]);        \
            ode__gaps = simrun_ode_larger(ode__gaps, ode__weight * ode__gap[ode__i]);             \
        }                                                                                         \
        ode__pace = simrun_ode_judge(ode__goal, ode__pace, ode__errors, ode__pushes / ode__gaps); \
    } while (0)

// The last stage stands at the new state.
#define SIMRUN_ODE_EXPLICIT_STEP(rhs, n, ...)                                                   \
    do {                                                                                        \
        real ode__k[SIMRUN_ODE_STAGES][n];                                                      \
        for (int ode__s = 0; ode__s < SIMRUN_ODE_STAGES; ode__s++) {                            \
            real ode__at[n], ode__rate[n] = {0};                                                \
            SIMRUN_ODE_EACH(n) {                                                                \
                real ode__slope = 0;                                                            \
                for (int ode__j = 0; ode__j < ode__s; ode__j++)                                 \
                    ode__slope += simrun_ode_coupling(ode__s, ode__j) * ode__k[ode__j][ode__i]; \
                ode__change[ode__i] = ode__h * ode__slope;                                      \
                ode__at[ode__i] = ode__y[ode__i] + ode__change[ode__i];                         \
            }                                                                                   \
            rhs(ode__rate, ode__t + simrun_ode_node(ode__s) * ode__h, ode__at, ##__VA_ARGS__);  \
            SIMRUN_ODE_EACH(n) {                                                                \
                real ode__move = simrun_detach(ode__h) * simrun_detach(ode__rate[ode__i]);      \
                ode__k[ode__s][ode__i] = ode__rate[ode__i];                                     \
                ode__error[ode__i] += simrun_ode_error_weight(ode__s) * ode__move;              \
                ode__push[ode__i] += simrun_ode_push_weight(ode__s) * ode__move;                \
                ode__gap[ode__i] += simrun_ode_gap_weight(ode__s) * ode__move;                  \
            }                                                                                   \
        }                                                                                       \
    } while (0)

// Sets `jacobian` and `by_time` from differences. Probe -1 moves nothing, and probe n the time.
#define SIMRUN_ODE_LINEARISE(rhs, n, ...)                                                       \
    do {                                                                                        \
        real ode__base[n] = {0}, ode__now = simrun_detach(ode__t);                              \
        for (int ode__j = -1; ode__j <= (n); ode__j++) {                                        \
            real ode__at[n], ode__rate[n] = {0};                                                \
            real ode__when =                                                                    \
                ode__j < (n) ? ode__now : simrun_ode_later(ode__now, simrun_detach(ode__h));    \
            real ode__nudge = ode__when - ode__now;                                             \
            SIMRUN_ODE_EACH(n) {                                                                \
                real ode__own = ode__at[ode__i] = simrun_detach(ode__y[ode__i]);                \
                if (ode__i == ode__j) {                                                         \
                    ode__at[ode__i] =                                                           \
                        simrun_ode_nudged(ode__own, simrun_detach(ode__h) * ode__base[ode__i]); \
                    ode__nudge = ode__at[ode__i] - ode__own;                                    \
                }                                                                               \
            }                                                                                   \
            rhs(ode__rate, ode__when, ode__at, ##__VA_ARGS__);                                  \
            SIMRUN_ODE_EACH(n) {                                                                \
                real ode__found = simrun_detach(ode__rate[ode__i]);                             \
                real ode__slope = simrun_over(ode__found - ode__base[ode__i], ode__nudge);      \
                if (ode__j < 0)                                                                 \
                    ode__base[ode__i] = ode__found;                                             \
                else if (ode__j < (n))                                                          \
                    ode__jacobian[ode__i][ode__j] = ode__slope;                                 \
                else                                                                            \
                    ode__by_time[ode__i] = ode__slope;                                          \
            }                                                                                   \
        }                                                                                       \
    } while (0)

// Adds to `offset` what `count` steps of the linearly implicit Euler method change. Extrapolation
// hides a jump in the rates near either end, so the finest run goes one step further and sets
// `roughness`.
#define SIMRUN_ODE_EULER_STEPS(rhs, n, ...)                                                      \
    do {                                                                                         \
        real ode__part = ode__h / ode__count, ode__held = simrun_detach(ode__part);              \
        real ode__inverse[n][n], ode__work[n][n], ode__moves[SIMRUN_ODE_MOST_RUNS + 1][n] = {0}; \
        bool ode__is_finest = ode__count == simrun_ode_runs();                                   \
        simrun_ode_invert(ode__inverse, ode__work, ode__jacobian, ode__held, n);                 \
        for (int ode__s = 0; ode__s <= ode__count && (ode__s < ode__count || ode__is_finest);    \
             ode__s++) {                                                                         \
            real ode__at[n], ode__rate[n] = {0};                                                 \
            SIMRUN_ODE_EACH(n) ode__at[ode__i] = ode__y[ode__i] + ode__offset[ode__i];           \
            rhs(ode__rate, ode__t + ode__s * ode__part, ode__at, ##__VA_ARGS__);                 \
            SIMRUN_ODE_EACH(n) {                                                                 \
                real ode__slope = 0;                                                             \
                for (int ode__j = 0; ode__j < (n); ode__j++)                                     \
                    ode__slope += ode__inverse[ode__i][ode__j] *                                 \
                                  (ode__rate[ode__j] + ode__held * ode__by_time[ode__j]);        \
                if (ode__s < ode__count)                                                         \
                    ode__offset[ode__i] += ode__part * ode__slope;                               \
                ode__moves[ode__s][ode__i] = ode__held * simrun_detach(ode__slope);              \
            }                                                                                    \
        }                                                                                        \
        if (ode__is_finest)                                                                      \
            simrun_ode_roughness(ode__roughness, ode__moves, ode__inverse,                       \
                                 SIMRUN_ODE_MOST_RUNS + 1, n);                                   \
    } while (0)

#define SIMRUN_ODE_IMPLICIT_STEP(rhs, n, ...)                                             \
    do {                                                                                  \
        real ode__jacobian[n][n] = {0}, ode__by_time[n] = {0}, ode__roughness[n] = {0};   \
        SIMRUN_ODE_LINEARISE(rhs, n, ##__VA_ARGS__);                                      \
        SIMRUN_ODE_EACH(n) ode__change[ode__i] = 0;                                       \
        for (int ode__count = 1;                                                          \
             ode__count <= SIMRUN_ODE_MOST_RUNS && ode__count <= simrun_ode_runs();       \
             ode__count++) {                                                              \
            real ode__offset[n] = {0};                                                    \
            SIMRUN_ODE_EULER_STEPS(rhs, n, ##__VA_ARGS__);                                \
            SIMRUN_ODE_EACH(n) {                                                          \
                real ode__term = simrun_ode_run_weight(ode__count) * ode__offset[ode__i]; \
                ode__change[ode__i] += ode__term;                                         \
                ode__error[ode__i] += simrun_detach(ode__term) / ode__count;              \
            }                                                                             \
        }                                                                                 \
        real ode__fastest = simrun_ode_fastest_rate(ode__jacobian, n);                    \
        SIMRUN_ODE_EACH(n) {                                                              \
            ode__error[ode__i] = simrun_abs(ode__error[ode__i]) + ode__roughness[ode__i]; \
            ode__push[ode__i] = simrun_detach(ode__h) * ode__fastest;                     \
            ode__gap[ode__i] = 1;                                                         \
        }                                                                                 \
    } while (0)
