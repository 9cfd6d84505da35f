// Four floats, which every processor adds at once.
#pragma once

enum { LANES = 4 };

typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

// Eight, which most processors do.
enum { OCTET = 2 * LANES };

typedef float Octet
    __attribute__((vector_size(OCTET * sizeof(float)), aligned(sizeof(float)), may_alias));

// Gives a function a second version for those. It has the same arithmetic, and so the same result,
// in half the instructions.
#if defined(__x86_64__) && !defined(__clang__) // Clang 14 leaves such a function without its name
#define IN_OCTETS __attribute__((target_clones("avx", "default")))
#define IN_WHOLE_OCTETS __attribute__((target_clones("avx2", "default"))) // of integers too
#else
#define IN_OCTETS
#define IN_WHOLE_OCTETS
#endif
