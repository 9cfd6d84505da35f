// Adjoints that the work-items of a chain add at places that the data choose, as for
// effect[group[i]]. They are summed as 64-bit integers, whose sum is the same in any order.
//
// The unit is 2^-62 of a power of 16 just above the sum of the terms' magnitudes, so no sum can
// overflow. That power is known only afterwards. It is guessed to be the last evaluation's, and the
// loop runs again if it was not, so the result depends on the position alone.
//
// A GPU's local memory adds only 32 bits at a time. So in single precision, terms of ordinary size
// go to coarse cells of that length, whose unit is about 2^-24 of the mean term. The fine cells
// take what those would spoil: terms far smaller or larger, and whatever overflows.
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
    SIMRUN_SUMS ulong *cells; // [copies][SIMRUN_COPY_STRIDE(count)]
    local int *coarse_cells;  // likewise
    int number;               // among the group's exponents
    int first;                // of the group's cells
    int count, copies, coarse_copies;
    int shift; // from the coarse unit to the fine
    real scale, magnitude;
} simrun_fixed_sums;

// An odd stride puts the copies of a cell in different banks.
#define SIMRUN_COPY_STRIDE(count) ((count) | 1)

// A term keeps at least 8 bits in a coarse cell.
#define SIMRUN_LEAST_COARSE 0x1p7f

// A term, or a work-item's latest terms, which went to one place and are not yet in its fine cell.
typedef struct {
    int cell;
    real sum;
} simrun_run;

#define SIMRUN_NO_RUN ((simrun_run){0, 0})

// The four entries of a table's column that a work-item takes together, in one load.
#define SIMRUN_DEFINE_READ_RUN(type)                                          \
    SIMRUN_OVERLOAD void simrun_read_run(type *to, global const type *from) { \
        type##4 quad = *(global const type##4 *)from;                         \
        to[0] = quad.x, to[1] = quad.y, to[2] = quad.z, to[3] = quad.w;       \
    }
SIMRUN_DEFINE_READ_RUN(int)
SIMRUN_DEFINE_READ_RUN(real)

#define SIMRUN_CELL_OF(place, start) ((int)(&(place) - (__typeof__(&(place)))(start)))

// The guesses end the chain's storage. Warm-up has a launch for each transition, whose first
// evaluation would otherwise always run twice.
SIMRUN_INLINE void simrun_recall_exponents(simrun_work_group *group, global uchar *end) {
    group->last_exponents = (global int *)end - SIMRUN_SCATTERS;
    for (int number = 0; number < SIMRUN_SCATTERS; number++)
        group->exponents[number] = group->last_exponents[number];
}

// Each of `count` cells has copies, so that fewer work-items meet at one.
SIMRUN_INLINE simrun_fixed_sums simrun_open_sums(simrun_work_group *group, int number, int count,
                                                 int first, int copies, int coarse_first,
                                                 int coarse_copies, int shift) {
    simrun_fixed_sums sums = {group->sums + first,
                              group->coarse_sums + coarse_first,
                              number,
                              first,
                              count,
                              copies,
                              coarse_copies,
                              shift,
                              .scale = simrun_power_of_two(62 - group->exponents[number])};
    SIMRUN_EACH_SHARE(k, SIMRUN_COPY_STRIDE(count) * copies) sums.cells[k] = 0;
    SIMRUN_EACH_SHARE(k, SIMRUN_COPY_STRIDE(count) * coarse_copies) sums.coarse_cells[k] = 0;
    return sums;
}

SIMRUN_INLINE int simrun_copy_place(const simrun_fixed_sums *sums, int cell, int copy) {
    return copy * SIMRUN_COPY_STRIDE(sums->count) + cell;
}

SIMRUN_INLINE void simrun_add_fine(const simrun_fixed_sums *sums, int cell, real amount) {
    if (amount == 0)
        return;
    ulong units = convert_long_sat(rint(amount));
    int at = simrun_copy_place(sums, cell, SIMRUN_MEMBER & (sums->copies - 1));
#if SIMRUN_WHOLE_CELLS
    atom_add(sums->cells + at, units);
#else
    volatile SIMRUN_SUMS uint *words = (SIMRUN_SUMS uint *)sums->cells + at;
    uint low = (uint)units, carry = atomic_add(words, low) + low < low;
    atomic_add(words + simrun_copy_place(sums, 0, sums->copies), (uint)(units >> 32) + carry);
#endif
}

#define SIMRUN_EACH_TERM(k, count) SIMRUN_GPU_UNROLL for (int k = 0; k < 4; k++) if (k < (count))

// All the atomics start before any branch waits for one.
SIMRUN_INLINE void simrun_add_coarse(simrun_fixed_sums *sums, const simrun_run *terms, int count) {
    const real coarse_unit = 1 << sums->shift, scale = sums->scale * (1 / coarse_unit);
    const int own_copy = SIMRUN_MEMBER & (sums->coarse_copies - 1);
    int units[4], overflows[4]; // the latter in its sign
    bool is_any_left = false;
    SIMRUN_EACH_TERM(k, count) {
        const real size = fabs(terms[k].sum * scale);
        const bool fits = (size >= SIMRUN_LEAST_COARSE) & (size < 0x1p31f);
        sums->magnitude += fabs(terms[k].sum);
        units[k] = convert_int_rte(fits ? terms[k].sum * scale : 0);
        const uint before = atomic_add(
            &sums->coarse_cells[simrun_copy_place(sums, terms[k].cell, own_copy)], units[k]);
        const uint after = before + (uint)units[k];
        overflows[k] = (before ^ after) & ((uint)units[k] ^ after);
        is_any_left |= !fits | (overflows[k] < 0);
    }
    if (__builtin_expect(is_any_left, false))
        SIMRUN_EACH_TERM(k, count) {
            const real carried =
                overflows[k] < 0 ? copysign(0x1p32f * coarse_unit, terms[k].sum) : 0;
            simrun_add_fine(sums, terms[k].cell, units[k] ? carried : terms[k].sum * sums->scale);
        }
}

SIMRUN_INLINE void simrun_extend_run(simrun_fixed_sums *sums, simrun_run *run, simrun_run term) {
    if (term.cell != run->cell) {
        sums->magnitude += fabs(run->sum);
        simrun_add_fine(sums, run->cell, run->sum * sums->scale);
        run->sum = 0;
    }
    *run = (simrun_run){term.cell, run->sum + term.sum};
}

SIMRUN_INLINE void simrun_scatter_four(simrun_fixed_sums *sums, simrun_run *run,
                                       const simrun_run *terms) {
    const int cell = terms[0].cell;
    const bool are_together =
        (cell == terms[1].cell) & (cell == terms[2].cell) & (cell == terms[3].cell);
    const simrun_run all = {cell, (terms[0].sum + terms[1].sum) + (terms[2].sum + terms[3].sum)};
    if (sums->coarse_copies && are_together)
        simrun_add_coarse(sums, &all, 1);
    else if (sums->coarse_copies)
        simrun_add_coarse(sums, terms, 4);
    else
        SIMRUN_EACH_TERM(k, 4) simrun_extend_run(sums, run, terms[k]);
}

SIMRUN_INLINE void simrun_scatter(simrun_fixed_sums *sums, simrun_run *run, int cell, real term) {
    const simrun_run one = {cell, term};
    if (sums->coarse_copies)
        simrun_add_coarse(sums, &one, 1);
    else
        simrun_extend_run(sums, run, one);
}

SIMRUN_INLINE void simrun_end_run(simrun_fixed_sums *sums, simrun_run run) {
    simrun_extend_run(sums, &run, (simrun_run){-1, 0});
}

// A statement that an iteration meets at most once leaves its term in a slot, until the four
// iterations are done. Nothing then comes between their arithmetic.
#define SIMRUN_TERM_FOR(cell, term) ((simrun_run){cell, term})

SIMRUN_INLINE void simrun_clear_slots(simrun_run *slots, simrun_run run) {
    SIMRUN_EACH_TERM(k, 4) slots[k] = (simrun_run){run.cell, 0};
}

#define SIMRUN_MAGNITUDE(sums) (sums).magnitude

// Takes the whole group's magnitude, and says whether the loop must run again.
SIMRUN_INLINE bool simrun_rescale(simrun_work_group *group, simrun_fixed_sums sums,
                                  real magnitude) {
    const int least = SIMRUN_DOUBLE ? -900 : -60; // so that the scale is finite
    if (!(magnitude > 0 && magnitude < INFINITY))
        return false;
    int exponent = max((simrun_exponent_of(magnitude) | 3) + 1, least),
        guess = group->exponents[sums.number];
    group->exponents[sums.number] = exponent;
    return exponent != guess;
}

SIMRUN_INLINE ulong simrun_cell_at(simrun_fixed_sums sums, int at) {
    SIMRUN_SUMS const uint *words = (SIMRUN_SUMS const uint *)sums.cells + at;
    return SIMRUN_WHOLE_CELLS
               ? sums.cells[at]
               : (ulong)words[simrun_copy_place(&sums, 0, sums.copies)] << 32 | *words;
}

// One term that is not finite spoils every sum.
#define simrun_add_sums(group, to, sums, magnitude) \
    simrun_add_cells(group, simrun_wrap(to), sums, magnitude)

// The exponent is stored only here. Were the leader to store it when it changes, LLVM would join
// that branch to the loop's, and PoCL would lose track of which work-items go round again.
SIMRUN_INLINE void simrun_add_cells(simrun_work_group *group, simrun_array to,
                                    simrun_fixed_sums sums, real magnitude) {
    if (SIMRUN_IS_LEADER)
        group->last_exponents[sums.number] = group->exponents[sums.number];
    sums.cells = group->sums + sums.first; // PoCL 7 can lose a pointer across the loop's barriers
    real unit = magnitude < INFINITY ? simrun_power_of_two(-simrun_exponent_of(sums.scale)) : NAN;
    SIMRUN_EACH_SHARE(k, sums.count) {
        ulong units = 0;
        for (int copy = 0; copy < sums.copies; copy++)
            units += simrun_cell_at(sums, simrun_copy_place(&sums, k, copy));
        for (int copy = 0; copy < sums.coarse_copies; copy++)
            units += (ulong)(long)sums.coarse_cells[simrun_copy_place(&sums, k, copy)]
                     << sums.shift;
        simrun_add(to, k, (long)units * unit);
    }
}

#endif
