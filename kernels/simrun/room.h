// Private room for a function that takes a square matrix. Without variable-length arrays, it must
// learn the side n from a constant, or from the length of the matrix's rows. src/passes/stack.c
// counts this room too.
#ifndef SIMRUN_ROOM_H
#define SIMRUN_ROOM_H

#include <simrun/arrays.h>

#ifdef SIMRUN_HOST
#define SIMRUN_SIDE(matrix, n) 256
#else
#define SIMRUN_SIDE(matrix, n)                                             \
    (__builtin_constant_p(n)            ? ((n) > 0 ? (n) : 1)              \
     : sizeof(*(matrix)) > sizeof(real) ? sizeof(*(matrix)) / sizeof(real) \
                                        : 32)
#endif

// Gives the value of `call`, which may use simrun_room: so many vectors, each of simrun_side reals.
#define SIMRUN_WITH_ROOM(matrix, n, vectors, call)          \
    ({                                                      \
        real simrun_room[(vectors)*SIMRUN_SIDE(matrix, n)]; \
        const int simrun_side = SIMRUN_SIDE(matrix, n);     \
        call;                                               \
    })

#endif
