// The tests that simrun adds to a model where it cannot prove them: see src/passes/bounds. Each of
// the model's functions has a hidden parameter `simrun_faults`, which the engine reads after a
// hook. Until then the hook goes on, within its arrays.
#ifndef SIMRUN_CHECKS_H
#define SIMRUN_CHECKS_H

#include <engine/fault.h>
#include <simrun/core.h>

// For code that makes no checks.
#define SIMRUN_NO_FAULTS simrun_fault simrun_no_fault = {0}, *simrun_faults = &simrun_no_fault

SIMRUN_INLINE bool simrun_test(bool passes, int value, int limit, int check, simrun_fault *fault) {
    if (__builtin_expect(!passes, 0) && !fault->check)
        *fault = (simrun_fault){check, value, limit, fault->stand_in};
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

#endif
