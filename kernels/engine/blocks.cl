// Sums over fixed blocks of worlds, in order.
#include <simrun/core.h>
#include <squad/tickets.h>

// Sets sums[block][product] to the block's sum of the product of two rows of the terms, or with
// `accumulates` adds that. `steps` lead to the next row, and to the next world.
kernel void simrun_sum_blocks(global const real *terms, global const uint2 *products,
                              global real *sums, uint product_count, uint worlds, uint block_length,
                              uint2 steps, uint accumulates SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_BUFFER(terms);
    SIMRUN_TAKE_BUFFER(products);
    SIMRUN_TAKE_BUFFER(sums);
    SIMRUN_TAKE_VALUE(uint, product_count);
    SIMRUN_TAKE_VALUE(uint, worlds);
    SIMRUN_TAKE_VALUE(uint, block_length);
    SIMRUN_TAKE_VALUE(uint2, steps);
    SIMRUN_TAKE_VALUE(uint, accumulates);
    size_t item = get_global_id(0), first = item / product_count * block_length;
    if (first >= worlds)
        return;
    uint2 rows = products[item % product_count];
    global const real *a = terms + (size_t)rows.x * steps.x, *b = terms + (size_t)rows.y * steps.x;
    real sum = 0;
    for (size_t world = first; world < min(first + block_length, (size_t)worlds); world++)
        sum += a[world * steps.y] * b[world * steps.y];
    sums[item] = accumulates ? sums[item] + sum : sum;
}
