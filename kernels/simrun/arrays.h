// How library functions take arrays.
//
// An array is a pointer to reals in any address space: flat, or a 2-D array read in row-major
// order. Lengths come last. Each array function is announced by a line of this form, which the
// device's compiler drops and simrun's parser reads:
//
//   SIMRUN_SIGNATURE(void name(real out[n], const real x[n * n], real scale, int n));
//
// An array's length is all that the function touches of it: a product of int parameters, or of a
// member of one; or a number. simrun proves or tests that the array is so long. A parameter is one
// of
//
//   const real []  an input array. Inputs may overlap each other.
//   real []        an output array, perhaps read first. It may overlap no other argument.
//   real, int      a scalar
//   Rng *          a random stream. The function is a draw, and has no adjoint.
//
// Callbacks. A parameter may also be a function, which the macro calls by name. Where the
// callback's own parameter shares its name with a `const void *` of the macro, it gets that
// argument, of any type. Where it is an int, it gets 0 up to the macro's `count`, or the macro's
// `self`.
//
// A function's derivative is name_adjoint: the same arguments, then an adjoint for each real array
// or real scalar in order, then `real seed` if the result is real. It is called with every array as
// it stood after the function ran. It adds into an input's adjoint, which may be in any address
// space or be SIMRUN_NO_ADJOINT, and into a scalar's, a private `real *`. It reads an output's
// adjoint, which must exist, and leaves there the adjoint of that array's earlier contents.
//
// OpenCL C 1.2 has no pointer that spans address spaces, so a macro wraps each array in a
// simrun_array, which says where it lives. Inlining leaves nothing of that but the plain access.
// Each argument is evaluated once.
#ifndef SIMRUN_ARRAYS_H
#define SIMRUN_ARRAYS_H

#include <simrun/core.h>

#ifdef SIMRUN_HOST
#define SIMRUN_SIGNATURE(declaration) declaration
#else
#define SIMRUN_SIGNATURE(declaration) struct simrun_signature
#endif

// The host has one address space, so there an array is a pointer.
#ifdef SIMRUN_HOST

typedef real *simrun_array;
#define simrun_wrap(start) ((real *)(start))
#define simrun_get(array, i) (array)[i]
#define simrun_set(array, i, value) ((array)[i] = (value))
#define simrun_add(array, i, value) ((array)[i] += (value))
#define SIMRUN_ARRAY simrun_wrap
#define SIMRUN_WRITABLE simrun_wrap
constant real SIMRUN_NO_ADJOINT[INT_MAX] = {0}; // long enough for any call

#else

typedef struct {
    enum { SIMRUN_IN_PRIVATE, SIMRUN_IN_LOCAL, SIMRUN_IN_GLOBAL, SIMRUN_IN_CONSTANT } space;
    real *in_private;
    local real *in_local;
    global real *in_global;
    constant real *in_constant;
} simrun_array;

SIMRUN_OVERLOAD simrun_array simrun_wrap(private const void *start) {
    return (simrun_array){SIMRUN_IN_PRIVATE, .in_private = (private real *)start};
}

SIMRUN_OVERLOAD simrun_array simrun_wrap(local const void *start) {
    return (simrun_array){SIMRUN_IN_LOCAL, .in_local = (local real *)start};
}

SIMRUN_OVERLOAD simrun_array simrun_wrap(global const void *start) {
    return (simrun_array){SIMRUN_IN_GLOBAL, .in_global = (global real *)start};
}

SIMRUN_OVERLOAD simrun_array simrun_wrap(constant void *start) {
    return (simrun_array){SIMRUN_IN_CONSTANT, .in_constant = (constant real *)start};
}

SIMRUN_INLINE real simrun_get(simrun_array array, int i) {
    return array.space == SIMRUN_IN_PRIVATE  ? array.in_private[i]
           : array.space == SIMRUN_IN_LOCAL  ? array.in_local[i]
           : array.space == SIMRUN_IN_GLOBAL ? array.in_global[i]
                                             : array.in_constant[i];
}

SIMRUN_INLINE void simrun_set(simrun_array array, int i, real value) {
    if (array.space == SIMRUN_IN_PRIVATE)
        array.in_private[i] = value;
    else if (array.space == SIMRUN_IN_LOCAL)
        array.in_local[i] = value;
    else if (array.space == SIMRUN_IN_GLOBAL)
        array.in_global[i] = value;
}

// No real adjoint is constant, so that address space can stand for none.
#define SIMRUN_NO_ADJOINT ((constant real *)0)

SIMRUN_INLINE void simrun_add(simrun_array array, int i, real value) {
    if (array.space != SIMRUN_IN_CONSTANT)
        simrun_set(array, i, simrun_get(array, i) + value);
}

// Reads an element and leaves zero: the adjoint of a value that was overwritten.
SIMRUN_INLINE real simrun_take(simrun_array array, int i) {
    real value = simrun_get(array, i);
    simrun_set(array, i, 0);
    return value;
}

#define SIMRUN_POINTS_TO(pointer, type) __builtin_types_compatible_p(__typeof__(*(pointer)), type)
#define SIMRUN_DECAYS_TO(x, type) __builtin_types_compatible_p(__typeof__(&*(x)), type)
#define SIMRUN_READ_ONLY(x)                                                                   \
    (SIMRUN_DECAYS_TO(x, const __typeof__(*(x)) *) || SIMRUN_DECAYS_TO(x, constant real *) || \
     SIMRUN_DECAYS_TO(x, constant real(*)[]))

#define SIMRUN_ARRAY(x)                                                                   \
    ({                                                                                    \
        _Static_assert(SIMRUN_POINTS_TO(x, real) || SIMRUN_POINTS_TO(x, real[]),          \
                       "this function takes arrays of real, with one or two dimensions"); \
        simrun_wrap(x);                                                                   \
    })

#define SIMRUN_WRITABLE(x)                                                                \
    ({                                                                                    \
        _Static_assert(!SIMRUN_READ_ONLY(x),                                              \
                       "this function writes to an array that is const: give it a copy"); \
        SIMRUN_ARRAY(x);                                                                  \
    })

#endif

#endif
