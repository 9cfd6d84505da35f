// A dense metric too large to unroll. L lies in blocks of 8 x 8, padded with zeros, so that each
// turn of a loop has many aligned loads and independent products.
#ifndef SIMRUN_METRIC_BLOCKS_H
#define SIMRUN_METRIC_BLOCKS_H

#include <engine/posterior/space/worker.h>

#define SIMRUN_PIECES ((SIMRUN_DIMENSION + SIMRUN_PIECE - 1) / SIMRUN_PIECE)
#define SIMRUN_EACH_PIECE(piece, first, end) \
    _Pragma("unroll 1") for (int piece = first; piece < end; piece++)
#define SIMRUN_EACH_IN_PIECE(k) _Pragma("unroll") for (int k = 0; k < SIMRUN_PIECE; k++)

typedef real simrun_piece __attribute__((ext_vector_type(SIMRUN_PIECE)));

// A block's rows.
SIMRUN_INLINE global const simrun_piece *simrun_factor_block(const simrun_worker *w, int down,
                                                             int across) {
    return (global const simrun_piece *)&w->metric[SIMRUN_BLOCKED_PLACE(
        SIMRUN_DIMENSION, down * SIMRUN_PIECE, across * SIMRUN_PIECE)];
}

SIMRUN_INLINE void simrun_take_pieces(shared const real *vector, simrun_piece *pieces) {
    pieces[SIMRUN_PIECES - 1] = 0;
    SIMRUN_EACH(k)((real *)pieces)[k] = vector[k];
}

// One piece of L v, from the blocks before `end`.
SIMRUN_INLINE simrun_piece simrun_piece_of_product(const simrun_worker *w, int down, int end,
                                                   const simrun_piece *v) {
    simrun_piece sums[SIMRUN_PIECE] = {0}, product;
    SIMRUN_EACH_PIECE(across, 0, end) {
        SIMRUN_EACH_IN_PIECE(i) sums[i] += simrun_factor_block(w, down, across)[i] * v[across];
    }
    SIMRUN_EACH_IN_PIECE(i) {
        simrun_quad four = sums[i].lo + sums[i].hi;
        product[i] = (four.x + four.z) + (four.y + four.w);
    }
    return product;
}

SIMRUN_INLINE void simrun_drift(const simrun_worker *w, real time) {
    simrun_piece r[SIMRUN_PIECES], velocity[SIMRUN_PIECES];
    simrun_take_pieces(w->r, r);
    SIMRUN_EACH_PIECE(down, 0, SIMRUN_PIECES) {
        velocity[down] = simrun_piece_of_product(w, down, down + 1, r);
    }
    SIMRUN_EACH(k) w->x[k] += time * ((real *)velocity)[k];
}

SIMRUN_INLINE void simrun_whiten_gradient(const simrun_worker *w) {
    simrun_piece g[SIMRUN_PIECES];
    simrun_take_pieces(w->g, g);
    SIMRUN_EACH_PIECE(across, 0, SIMRUN_PIECES) {
        simrun_piece force = 0;
        SIMRUN_EACH_PIECE(down, across, SIMRUN_PIECES) {
            SIMRUN_EACH_IN_PIECE(i) force += simrun_factor_block(w, down, across)[i] * g[down][i];
        }
        g[across] = force;
    }
    SIMRUN_EACH(k) w->g[k] = ((real *)g)[k];
}

// The padding comes out as NaN, and nothing reads it.
SIMRUN_INLINE void simrun_whiten(const simrun_worker *w, global const real *position) {
    simrun_piece z[SIMRUN_PIECES];
    z[SIMRUN_PIECES - 1] = 0;
    SIMRUN_EACH(k)((real *)z)[k] = SIMRUN_ROW(position, k) - w->metric[k];
    SIMRUN_EACH_PIECE(down, 0, SIMRUN_PIECES) {
        simrun_piece rest = z[down] - simrun_piece_of_product(w, down, down, z);
        SIMRUN_EACH_IN_PIECE(i) {
            simrun_piece row = simrun_factor_block(w, down, down)[i];
            SIMRUN_EACH_IN_PIECE(j) rest[i] -= j < i ? row[j] * rest[j] : 0;
            rest[i] /= row[i];
        }
        z[down] = rest;
    }
    SIMRUN_EACH(k) w->x[k] = ((real *)z)[k];
}

#endif
