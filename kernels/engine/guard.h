// Tests the subscripts of a model that `simrun check` runs.
#ifndef SIMRUN_GUARD_H
#define SIMRUN_GUARD_H

// 0 for a pointer or a vector. The operand is not evaluated.
#define SIMRUN_LENGTH(x)                                               \
    (__builtin_types_compatible_p(__typeof__(x), __typeof__((x)[0])[]) \
         ? sizeof(x) / sizeof((x)[0])                                  \
         : 0)

// An address may point just past its array. After a fault, the run goes on with the first element.
static inline __attribute__((always_inline)) long simrun_guard(long index, long length,
                                                               int is_address, int site) {
    if (length == 0 || (index >= 0 && index < length + is_address))
        return index;
    printf("\nsimrun_subscript %d %ld %ld\n", site, index, length); // for src/model/guards.c
    return 0;
}

#endif
