// Two multiply-accumulates in one multiply. Modulo 2^32,
//
//   (a - c * 2^16) * (-y + w * 2^16) = -a * y + (a * w + c * y) * 2^16
//
// and |a * y| is below 2^15, so the top half, once rounded, is a * w + c * y. That is MULS, ASRS and ADCS.
// The signs keep the one sum of 2^15, where all four are -128, just below 2^31 until it is rounded.
// Inputs are widened into that form once for many channels. Weights stay bytes, and are widened in registers
// once for up to six pixels.
#pragma once

#include <cstdint>

#include "kernels/thumb1/thumb1.h"

namespace snugc::thumb1 {

// A snug_thumb1_tile.
struct Tile {
  SourceRef source;
  int64_t round_words = 1;
  Work per_call;
  Work per_channel;
  Work per_resumed_channel;  // more
  Work per_round;
  Work per_single;  // a word that is in no whole round

  Work of_call(int64_t channels, int64_t words, bool resumes) const;
};
const Tile& tile_routine(const Machine& machine, int pixels);

// A snug_thumb1_move.
struct Move {
  SourceRef source;
  Work per_call;
  Work per_pixel;
  Work per_word;
};
const Move& widen_routine(const Machine& machine);
const Move& copy_routine(const Machine& machine);
constexpr int64_t most_copy_bytes = 32;

// The weights are runs of `depth`, and each is filled up to whole words.
Constant packed_weights(const Constant& weights, int64_t depth);

}  // namespace snugc::thumb1
