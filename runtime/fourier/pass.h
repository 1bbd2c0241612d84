#pragma once

#include "common/call.h"

/* One pass of a transform by decimation in time. In each group, it joins `radix` transforms of `span` complex
 * values each into one, in place. Turn k is the k-th power of the root of unity of the whole transform. */
typedef struct {
  void *values;
  const void *turns;
  void *scratch;
  int32_t radix, span, groups;
} snug_pass;

typedef void snug_pass_function(const snug_pass *pass);
