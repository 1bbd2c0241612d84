// The routines of runtime/s16/runs.h, which make tiles of one or two pixels by a few channels.
//
// A tile's weights are, in order:
//   an offset   into the input, if tiles differ in it; or that of its sums, if it keeps them
//   biases      for sums of 32 bits that are not kept
//   runs        for each step along a run, the weights of each channel in turn, padded to whole words;
//               if depthwise, for each tap, those of all its channels, padded likewise
//   an offset   into the output, from that of the last tile, which ends the loop with its 0
//   factors
// Where tiles do not divide the channels, the last overlaps the one before.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/s16/stores.h"

namespace snugc::s16 {

// All that a routine's text depends on.
struct Tiling {
  enum class Ending { rounds_once, rounds_twice, keeps_sums };

  bool is_depthwise = false;
  bool is_wide = false;  // its sums have 64 bits
  Ending ending = Ending::rounds_once;
  int channels = 1;  // of a tile
  int64_t tiles = 1;
  bool has_input_offsets = false;
  bool has_pairs = false;  // of pixels
  bool has_hops = false;   // or else one run, and only the first hop
  int64_t depth = 1;       // the values of a run; if depthwise, its taps
  int64_t tap_bytes = 0;   // between those taps
  int64_t input_step_bytes = 0;
  int64_t output_step_bytes = 0;
  int64_t last_tile_bytes = 0;    // its place in a pixel of the output
  bool has_aligned_input = true;  // every run starts at a word
  bool has_aligned_output = false;
  Limits limits;

  auto operator<=>(const Tiling&) const = default;

  bool keeps_sums() const { return ending == Ending::keeps_sums; }
};

// result = (sum + bias) * fraction / 2^(31 + shift), rounded as the tiling's ending says.
struct Factor {
  int32_t fraction = 0;
  int shift = 2;  // at least 2 to round once, and 1 to round twice
};

// The numbers of a routine's registers. Temporaries may be any that hold nothing between two runs.
struct TileRegisters {
  int input = 0, weights = 0, hop = 0, output = 0;
  std::vector<int> temporaries;  // t0 and t1; for wide sums t2 and t3 too, which may be `input`
  std::vector<int> sums;         // a wide one takes the next register too
  int saved_vectors = 0;
};

// Pixel by pixel, and within that channel by channel. That of a wide sum is its two registers.
std::string sum_name(const Tiling& tiling, int pixel, int channel);

// What differs between instruction sets.
class TileDialect {
 public:
  virtual ~TileDialect() = default;

  virtual std::string name() const = 0;  // of its back end
  virtual int step_values() const = 0;
  // Where each of four weights lies in their word.
  virtual std::array<int, 4> word_order() const { return {0, 1, 2, 3}; }
  // The farthest that one routine reads from a pointer: to the second pixel, or a depthwise run's last tap.
  virtual int64_t most_offset_bytes() const { return INT32_MAX; }
  // 0 if it cannot do with so few.
  virtual int tile_channels(const Tiling& tiling, int64_t most) const = 0;
  // The channel of each bias and factor.
  virtual int channel_at(const Tiling& /*tiling*/, int lane) const { return lane; }
  // For sums of 32 bits.
  virtual std::vector<int32_t> pack_factors(const Tiling& tiling, std::span<const Factor> factors) const = 0;

  virtual TileRegisters registers(const Tiling& tiling) const = 0;
  virtual void write_entry(Routine& /*r*/, const Tiling& /*tiling*/) const {}
  // Each of these three moves `weights` past what it reads.
  virtual void write_biases(Routine& r, const Tiling& tiling, int pixels) const;
  // Gives the bytes by which it moves `input`. It may use label `inner_label` and the word at `spare_at`.
  virtual int64_t write_run(Routine& r, const Tiling& tiling, int pixels) const = 0;
  // For sums of 32 bits. It keeps t1 as it is.
  virtual void write_results(Routine& r, const Tiling& tiling, int pixels) const = 0;

  static constexpr int inner_label = 9;
  static constexpr int spare_at = 16;
};

// The most steps in a loop, up to `most`, that leave none over; or else that many.
int64_t steps_in_pass(int64_t steps, int64_t most);

struct TileRoutine {
  SourceRef source;
  int64_t moved_input_bytes = 0;
  std::function<Work(int64_t pixels, int64_t runs)> work;
};

TileRoutine tile_routine(const TileDialect& dialect, const Prices& prices, const Tiling& tiling);

}  // namespace snugc::s16
