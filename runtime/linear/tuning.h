/* What the kernels for floats and other wide types ask of the compiler and the CPU. */
#pragma once

#include "common/call.h"

/* A tile's sums stay in registers only if the loops over them vanish. In a build that is not optimised,
 * inlining would only add up their frames. */
#if defined(__OPTIMIZE__) && defined(__clang__)
#define SNUG_TILE_LOOP _Pragma("clang loop unroll(full)")
#define SNUG_TILE_FUNCTION static inline __attribute__((always_inline))
#elif defined(__OPTIMIZE__) && defined(__GNUC__) && __GNUC__ >= 8
#define SNUG_TILE_LOOP _Pragma("GCC unroll 16")
#define SNUG_TILE_FUNCTION static inline __attribute__((always_inline))
#else
#define SNUG_TILE_LOOP
#define SNUG_TILE_FUNCTION static inline
#endif
