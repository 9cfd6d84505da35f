// The device's part of src/engine/world/optimizers/pool.h. It is a program of its own, in double
// whatever the model's precision. A work-item has the four genes of one block of random words.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

// As in simrun/rng.h.
#define R123_USE_64BIT 0
#define R123_USE_MULHILO32_MULHI_INTRIN 1
#define R123_MULHILO32_MULHI_INTRIN mul_hi

// clang-format off
#include <Random123/features/openclfeatures.h>
#include <Random123/features/compilerfeatures.h>
#include <Random123/array.h>
#include <Random123/philox.h>
// clang-format on

#include <common/normal_quantile.h>
#include <engine/world/recipe.h>

static philox4x32_ctr_t words_of(ulong seed, global const simrun_recipe *recipe, uint lane,
                                 uint block) {
    philox4x32_ctr_t counter = {
        {block, recipe->generation, recipe->member, recipe->purpose << 24 | lane << 12}};
    philox4x32_key_t key = {{(uint)seed, (uint)(seed >> 32)}};
    return philox4x32(counter, key);
}

static double uniform_of(uint word) {
    return (word + 0.5) * 0x1p-32;
}

static uint mixing_bits(ulong seed, global const simrun_recipe *recipe, uint gene) {
    philox4x32_ctr_t words = words_of(seed, recipe, SIMRUN_LANE_OF_MIXING, gene / 128);
    return words.v[gene / 32 % 4] >> gene % 32;
}

// `bounds` has the lower bounds, and then the upper.
kernel void simrun_breed(ulong seed, uint genes, uint count, global const simrun_recipe *recipes,
                         global const double *bounds, global double *rows) {
    uint blocks = (genes + 3) / 4, block = get_global_id(0) % blocks;
    if (get_global_id(0) / blocks >= count)
        return;
    global const simrun_recipe *recipe = recipes + get_global_id(0) / blocks;
    global const double *first = rows + (ulong)recipe->first * genes;
    global const double *second = rows + (ulong)recipe->second * genes;
    global double *child = rows + (ulong)recipe->row * genes;
    philox4x32_ctr_t words = words_of(seed, recipe, SIMRUN_LANE_OF_NOISE, block);
    uint base = recipe->base;
    uint bits = base == SIMRUN_MIX_GENES ? mixing_bits(seed, recipe, 4 * block) : 0;
    for (uint i = 0, k = 4 * block; i < 4 && k < genes; i++, k++) {
        double uniform = uniform_of(words.v[i]), lower = bounds[k], upper = bounds[genes + k];
        double value = base == SIMRUN_UNIFORM ? uniform : bits >> i & 1 ? second[k] : first[k];
        if (base == SIMRUN_ALONG_LINE)
            value = clamp(value + recipe->share * (second[k] - value), lower, upper);
        bool mutates = uniform < recipe->chance;
        double step =
            mutates ? recipe->sigma * simrun_normal_quantile(uniform / recipe->chance) : 0;
        child[k] = mutates ? clamp(value + step, lower, upper) : value;
        if (recipe->has_mirror)
            child[genes + k] = clamp(value - step, lower, upper);
    }
}

// Fills sums[block of recipes][gene].
kernel void simrun_sum_noise(ulong seed, uint genes, uint count,
                             global const simrun_recipe *recipes, global double *sums) {
    uint blocks = (genes + 3) / 4, block = get_global_id(0) % blocks;
    size_t part = get_global_id(0) / blocks, start = part * SIMRUN_RECIPES_IN_BLOCK;
    if (start >= count)
        return;
    double own[4] = {0};
    for (size_t at = start; at < count && at < start + SIMRUN_RECIPES_IN_BLOCK; at++) {
        philox4x32_ctr_t words = words_of(seed, recipes + at, SIMRUN_LANE_OF_NOISE, block);
        for (int i = 0; i < 4; i++)
            own[i] += recipes[at].sigma * simrun_normal_quantile(uniform_of(words.v[i]));
    }
    for (uint i = 0; i < 4 && 4 * block + i < genes; i++)
        sums[part * genes + 4 * block + i] = own[i];
}

// A work-item has one number of one genome. The host fills the table, and passes rows from `first`.
kernel void simrun_express(uint genes, uint numbers, uint count, uint first, ulong genome_bytes,
                           global const simrun_gene *table, global const double *rows,
                           global uchar *genomes) {
    size_t member = get_global_id(0) / numbers;
    if (member >= count)
        return;
    simrun_gene gene = table[get_global_id(0) % numbers];
    double position = gene.position < 0 ? 0 : rows[(first + member) * genes + gene.position];
    double value = gene.origin + gene.width * position;
    value = fmin(fmax(gene.is_real ? value : round(value), gene.lowest), gene.highest);
    global uchar *at = genomes + member * genome_bytes + gene.offset;
    if (gene.bytes == sizeof(double))
        *(global double *)at = value;
    else if (gene.is_real)
        *(global float *)at = (float)value;
    else if (gene.bytes == sizeof(uint))
        *(global uint *)at = (uint)(long)value;
    else
        *at = (uchar)(long)value;
}
