// Adjoints that the work-items of a chain add at places that the data choose, as for
// effect[group[i]]. They are summed as 64-bit integers, whose sum is the same in any order.
//
// The unit is 2^-62 of a power of 16 just above the sum of the terms' magnitudes, so no sum can
// overflow. That power is known only afterwards. It is guessed to be the last evaluation's, and the
// loop runs again if it was not, so the result depends on the position alone.
#ifndef SIMRUN_SCATTER_H
#define SIMRUN_SCATTER_H

#include <engine/posterior/space/collectives.h>
#include <simrun/arrays.h>

#if !SIMRUN_HAS_LOCAL_SUMS && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define SIMRUN_WHOLE_CELLS 1
#else
#define SIMRUN_WHOLE_CELLS 0 // the low words of all cells come before the high words
#endif

typedef struct {
    SIMRUN_SUMS ulong *cells; // [count][copies]
    int number;               // among the group's exponents
    int count, copies;
    real scale, magnitude;
} simrun_fixed_sums;

// A work-item's latest terms, which went to one place and are not yet in its cell.
typedef struct {
    int cell;
    real sum;
} simrun_run;

#define SIMRUN_NO_RUN ((simrun_run){0, 0})

#define SIMRUN_CELL_OF(place, start) ((int)(&(place) - (__typeof__(&(place)))(start)))

SIMRUN_INLINE simrun_fixed_sums simrun_open_sums(simrun_work_group *group, int number, int first,
                                                 int count, int copies) {
    SIMRUN_SUMS ulong *cells = group->sums + first;
    for (int k = SIMRUN_MEMBER; k < count * copies; k += SIMRUN_GROUP)
        cells[k] = 0;
    real scale = ldexp((real)1, 62 - group->exponents[number]);
    return (simrun_fixed_sums){cells, number, count, copies, scale, 0};
}

SIMRUN_INLINE void simrun_end_run(simrun_fixed_sums *sums, simrun_run run) {
    if (run.sum == 0)
        return;
    sums->magnitude += fabs(run.sum);
    ulong units = convert_long_sat(rint(run.sum * sums->scale));
    int at = run.cell * sums->copies + (get_local_id(0) & (sums->copies - 1));
#if SIMRUN_WHOLE_CELLS
    atom_add(sums->cells + at, units);
#else
    volatile SIMRUN_SUMS uint *words = (SIMRUN_SUMS uint *)sums->cells + at;
    uint low = (uint)units, carry = atomic_add(words, low) + low < low;
    atomic_add(words + sums->count * sums->copies, (uint)(units >> 32) + carry);
#endif
}

SIMRUN_INLINE void simrun_scatter(simrun_fixed_sums *sums, simrun_run *run, int cell, real term) {
    if (cell != run->cell) {
        simrun_end_run(sums, *run);
        *run = (simrun_run){cell, 0};
    }
    run->sum += term;
}

#define simrun_magnitude(sums) (sums).magnitude

// Takes the whole group's magnitude, and says whether the loop must run again.
SIMRUN_INLINE bool simrun_rescale(simrun_work_group *group, simrun_fixed_sums sums,
                                  real magnitude) {
    const int least = SIMRUN_DOUBLE ? -900 : -60; // so that the scale is finite
    if (!(magnitude > 0 && magnitude < INFINITY))
        return false;
    int exponent = max((ilogb(magnitude) | 3) + 1, least), guess = group->exponents[sums.number];
    group->exponents[sums.number] = exponent;
    return exponent != guess;
}

SIMRUN_INLINE ulong simrun_cell_at(simrun_fixed_sums sums, int at) {
    SIMRUN_SUMS const uint *words = (SIMRUN_SUMS const uint *)sums.cells + at;
    return SIMRUN_WHOLE_CELLS ? sums.cells[at]
                              : (ulong)words[sums.count * sums.copies] << 32 | *words;
}

// One term that is not finite spoils every sum.
#define simrun_add_sums(to, sums, magnitude) simrun_add_cells(simrun_wrap(to), sums, magnitude)

SIMRUN_INLINE void simrun_add_cells(simrun_array to, simrun_fixed_sums sums, real magnitude) {
    real unit = magnitude < INFINITY ? ldexp((real)1, -ilogb(sums.scale)) : NAN;
    for (int k = SIMRUN_MEMBER; k < sums.count; k += SIMRUN_GROUP) {
        ulong units = 0;
        for (int copy = 0; copy < sums.copies; copy++)
            units += simrun_cell_at(sums, k * sums.copies + copy);
        simrun_add(to, k, (long)units * unit);
    }
}

// For an array of which each work-item kept a copy.
#define simrun_add_reals(to, from, count) simrun_add_array(simrun_wrap(to), (real *)(from), count)

SIMRUN_INLINE void simrun_add_array(simrun_array to, const real *from, int count) {
    for (int k = 0; k < count; k++)
        simrun_add(to, k, from[k]);
}

#endif
