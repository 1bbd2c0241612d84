// For routines that have a layer's sizes and its one multiplier built in.
#pragma once

#include <span>
#include <string_view>

#include "base/integers.h"
#include "kernels/helium/routine.h"
#include "kernels/narrowing.h"

namespace snugc::helium {

// Sets the registers `factor` and `addend`, as write_narrowing() takes them.
void prepare_narrowing(Routine& r, const Narrowing& narrowing);

// Leaves a result in the low byte or halfword of each word of `sums`.
void write_narrowing(Routine& r, const Narrowing& narrowing, std::string_view sums, std::string_view spare);

// From the registers sum0 to sum3, to the lanes of q0.
void gather_sums(Routine& r);

// Sets the predicate to the first `count` lanes of so many bits. It takes the register `factor`.
void enable_lanes(Routine& r, int bits, int64_t count);

// Repeats what `write` writes, with lr as the counter. `bits`, unless 0, makes `count` that of such elements,
// of which each round takes a vector, and the last round perhaps fewer.
void write_loop(Routine& r, int label, int64_t count, int bits, const Routine::Writer& write);

// Four rows of int8 weights, in the order that write_dots() reads them, and then their biases.
int64_t dot_tile_bytes(int64_t depth);
void pack_dot_tile(const Constant& weights, int64_t depth, Range rows, std::span<const int32_t> all_biases,
                   std::span<uint8_t> out);

// Leaves in q0 the tile at `weights` times the vector at `input`. Only the first of those moves on. It takes
// q1, q2, lr, `factor`, and sum0 to sum3, which are even registers.
void write_dots(Routine& r, int label, std::string_view input, int64_t depth);

}  // namespace snugc::helium
