// Further ways to make a value, which trade time for memory. Lowering offers them; the planner chooses.
#pragma once

#include "lower/builder.h"

namespace snugc {

// A convolution fused with the one before it, and with a pointwise one after it.
void offer_fusions(Builder::Shared& shared, bool recomputes);

// A value with several readers, made a second time for the last of them instead of being held.
void offer_remakes(Builder::Shared& shared);

}  // namespace snugc
