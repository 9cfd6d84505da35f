// The tests that simrun adds to a model where it cannot prove them: see src/passes/bounds. Each of
// the model's functions has a hidden parameter `simrun_faults`, which the engine reads after a
// hook. Until then the hook goes on, within its arrays.
#ifndef SIMRUN_CHECKS_H
#define SIMRUN_CHECKS_H

#include <engine/fault.h>
#include <simrun/ode/outcome.h>
#include <simrun/rng.h>

// Marks each of the values that a pointer may take. Once LLVM 15 has read a short array as one
// vector, it takes `*(c ? &a[i] : &a[2])` for `a[2]`, whatever `c` is. So it must not see where the
// pointer leads. LLVM 19 is right, and a GPU's compiler forms no such vectors.
#if !SIMRUN_GPU && __clang_major__ < 19
#define SIMRUN_CHOSEN(pointer) ((__typeof__((void)0, (pointer)) volatile){pointer})
#else
#define SIMRUN_CHOSEN(pointer) (pointer)
#endif

// For code that makes no checks.
#define SIMRUN_NO_FAULTS simrun_fault simrun_no_fault = {0}, *simrun_faults = &simrun_no_fault

SIMRUN_INLINE bool simrun_test(bool passes, int value, int limit, int check, simrun_fault *fault) {
    if (__builtin_expect(!passes, 0) && !fault->check) {
        fault->check = check;
        fault->value = value;
        fault->limit = limit;
    }
    return passes;
}

SIMRUN_INLINE int simrun_nearest_int(long x) {
    return x < INT_MIN ? INT_MIN : x > INT_MAX ? INT_MAX : x;
}

SIMRUN_INLINE long simrun_stand_in(long length, const simrun_fault *fault) {
    return length > 1 ? (length - 1) * fault->stand_in / 2 : 0;
}

#define simrun_subscript(index, length, check) \
    simrun_test_subscript(index, length, check, simrun_faults)

SIMRUN_INLINE int simrun_test_subscript(int index, int length, int check, simrun_fault *fault) {
    return simrun_test((uint)index < (uint)length, index, length, check, fault)
               ? index
               : (int)simrun_stand_in(length, fault);
}

#define simrun_long_subscript(index, length, check) \
    simrun_test_long_subscript(index, length, check, simrun_faults)

SIMRUN_INLINE long simrun_test_long_subscript(long index, long length, int check,
                                              simrun_fault *fault) {
    return simrun_test((ulong)index < (ulong)length, simrun_nearest_int(index),
                       simrun_nearest_int(length), check, fault)
               ? index
               : simrun_stand_in(length, fault);
}

// A length that the library is given, as a number of elements.
SIMRUN_INLINE long simrun_extent(int length) {
    return length > 0 ? length : 0;
}

// 1 if the `count` elements from `at` on lie in the array, and otherwise 0.
#define simrun_fits(at, count, length, check) \
    simrun_test_fit(at, count, length, check, simrun_faults)

SIMRUN_INLINE int simrun_test_fit(long at, long count, long length, int check,
                                  simrun_fault *fault) {
    return simrun_test(count == 0 || (at >= 0 && at <= length - count),
                       simrun_nearest_int(at < 0 ? at : at + count), simrun_nearest_int(length),
                       check, fault);
}

#define simrun_rows_match(rows, columns, length, check) \
    simrun_test_rows(rows, columns, length, check, simrun_faults)

SIMRUN_INLINE int simrun_test_rows(long rows, long columns, int length, int check,
                                   simrun_fault *fault) {
    return simrun_test(rows <= 1 || columns == 0 || columns == length, (int)columns, length, check,
                       fault);
}

#define simrun_whole(x, check) simrun_test_whole(x, check, simrun_faults)

#define SIMRUN_TEST_WHOLE(Type)                                                      \
    SIMRUN_OVERLOAD long simrun_test_whole(Type x, int check, simrun_fault *fault) { \
        long whole = x > -0x1p62f && x < 0x1p62f ? (long)x : 0;                      \
        int shown = simrun_nearest_int(whole);                                       \
        simrun_test(x == whole, shown, as_int((float)(x - shown)), check, fault);    \
        return whole;                                                                \
    }
SIMRUN_TEST_WHOLE(float)
#ifdef cl_khr_fp64
SIMRUN_TEST_WHOLE(double)
#endif

#define simrun_solved(outcome, check) simrun_test_solve(outcome, check, simrun_faults)

SIMRUN_INLINE int simrun_test_solve(int outcome, int check, simrun_fault *fault) {
    fault->is_of_solve |= outcome != SIMRUN_ODE_SOLVED && !fault->check;
    simrun_test(outcome == SIMRUN_ODE_SOLVED, outcome, 0, check, fault);
    return outcome;
}

// Follows a draw: see simrun/random/validity.h.
#define simrun_drew(rng, check) simrun_test_draw(rng, check, simrun_faults)

SIMRUN_INLINE void simrun_test_draw(Rng *rng, int check, simrun_fault *fault) {
    if (__builtin_expect(rng->is_invalid, 0) && !fault->check) {
        fault->check = check;
#pragma unroll
        for (int i = 0; i < SIMRUN_DRAW_VALUES; i++)
            fault->reals[i] = SIMRUN_BITS_OF(rng->arguments[i]);
    }
#ifdef SIMRUN_POSTERIOR_H
    // How many words a draw takes may depend on a stand-in, but the draws after it must not.
    if (fault->check)
        simrun_branch_off(rng);
#endif
}

#define simrun_drawn(value, rng, check) simrun_pass_draw(value, rng, check, simrun_faults)

#define SIMRUN_PASS_DRAW(Type)                                                                    \
    SIMRUN_OVERLOAD Type simrun_pass_draw(Type value, Rng *rng, int check, simrun_fault *fault) { \
        simrun_test_draw(rng, check, fault);                                                      \
        return value;                                                                             \
    }
SIMRUN_PASS_DRAW(int)
SIMRUN_PASS_DRAW(real)

// A loop may wait for what no stand-in gives, so after a failure such loops share this many trips.
// Only predict has any use for what follows a failure.
#ifdef SIMRUN_POSTERIOR_H
#define SIMRUN_MOST_TRIPS (1 << 16)
#else
#define SIMRUN_MOST_TRIPS 0
#endif
#define simrun_is_hopeless() simrun_count_trip(simrun_faults)

SIMRUN_INLINE bool simrun_count_trip(simrun_fault *fault) {
    return __builtin_expect(fault->check != 0, 0) &&
           (fault->trips == SIMRUN_MOST_TRIPS || ++fault->trips == SIMRUN_MOST_TRIPS);
}

#endif
