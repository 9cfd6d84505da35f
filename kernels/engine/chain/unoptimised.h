// Compiles all that follows as it is written. The library, which has no branch round a barrier,
// stays optimised.
#include <simrun/chain.h>

#undef SIMRUN_INLINE
#define SIMRUN_INLINE static
#pragma clang optimize off
