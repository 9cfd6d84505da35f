// What every kernel starts from. The host defines SIMRUN_DOUBLE and SIMRUN_GPU as 0 or 1, and
// SIMRUN_SHARED as an address space.
//
// simrun's own parser reads these headers too, with SIMRUN_HOST defined, to learn their types and
// to differentiate through their functions. It has `real` and OpenCL's constants built in.
#ifndef SIMRUN_CORE_H
#define SIMRUN_CORE_H

#ifndef SIMRUN_HOST

#if SIMRUN_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
typedef double3 real3;
typedef double4 real4;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#else
typedef float real;
typedef float2 real2;
typedef float3 real3;
typedef float4 real4;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#endif

// NVIDIA's own are not constant expressions, so no table could hold them.
#undef INFINITY
#undef NAN
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define shared SIMRUN_SHARED

#endif

// Only inlined code can keep a struct in registers.
#define SIMRUN_INLINE static inline __attribute__((always_inline))
#define SIMRUN_OVERLOAD SIMRUN_INLINE __attribute__((overloadable))

// For the bulk of a kernel. PoCL compiles a kernel three times over, with all that is inlined in
// it, and inlines any function that has a barrier or asks which work-item it is.
#if SIMRUN_GPU
#define SIMRUN_OUT_OF_LINE SIMRUN_INLINE
#else
#ifdef SIMRUN_PRINTS // PoCL loses a printf in a function that is not inlined, or crashes on it
#define SIMRUN_OUT_OF_LINE SIMRUN_INLINE
#else
#define SIMRUN_OUT_OF_LINE static __attribute__((noinline))
#endif
#endif

// PoCL takes a branch that directly follows a barrier to go the same way in every work-item.
#if SIMRUN_GPU
#define SIMRUN_BARRIER(fences) barrier(fences)
#else
#define SIMRUN_BARRIER(fences)             \
    do {                                   \
        barrier(fences);                   \
        volatile int simrun_separator = 0; \
    } while (0)
#endif

// An array stays in a GPU's registers only if every index is a constant. Left alone, NVIDIA's
// compiler also unrolls loops over arrays far too long for that, and takes minutes over them.
#if SIMRUN_GPU
#define SIMRUN_GPU_UNROLL _Pragma("unroll")
#define SIMRUN_GPU_UNROLL_PARTLY _Pragma("unroll 8")
#else
#define SIMRUN_GPU_UNROLL
#define SIMRUN_GPU_UNROLL_PARTLY
#endif

#endif
