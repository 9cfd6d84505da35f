// Sums over fixed blocks of worlds, in order.
#include <simrun/core.h>

// Adds to sums[block][product] the block's sum of the product of two rows of terms[row][world].
kernel void simrun_sum_blocks(global const real *terms, global const uint2 *products,
                              global real *sums, uint product_count, uint worlds,
                              uint block_length) {
    size_t item = get_global_id(0), first = item / product_count * block_length;
    if (first >= worlds)
        return;
    uint2 rows = products[item % product_count];
    global const real *a = terms + (size_t)rows.x * worlds, *b = terms + (size_t)rows.y * worlds;
    real sum = 0;
    for (size_t world = first; world < min(first + block_length, (size_t)worlds); world++)
        sum += a[world] * b[world];
    sums[item] += sum;
}
