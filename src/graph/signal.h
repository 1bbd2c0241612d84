// The steps of a fixed-point audio front end, with the arithmetic of TensorFlow Lite Micro's signal library.
// They compute with stored integers, whatever their quantisation, and wrap where nothing else is said. None
// has a memory of its own: what carries over is an input, and the graph's state.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "base/integers.h"

namespace snugc {

// Inputs: int16 frames, and a constant window as long as one. output = saturate(input * window >> shift)
struct ApplyWindow {
  int shift = 0;
};

// By how many bits all of an int16 input can be shifted left, as one int32; 0 for silence.
struct Headroom {};

// Inputs: int16 values, and an int32 count of bits, which is taken modulo 32.
struct ShiftLeft {};

// From pairs to the sums of their squares: int16 to uint32, with 0 outside `bins`; or floats, in all bins.
struct Energy {
  Range bins;
};

// From uint32 energies to one uint64 sum for each band.
struct FilterBank {
  struct Band {
    int64_t first_bin = 0;
    std::vector<uint16_t> weights;
  };
  std::vector<Band> bands;
};

// Inputs: uint64 values, and an int32 count of bits, which is taken modulo 32. Each root is rounded to the
// nearest that has half the bits of its square, 16 or 32, and is then shifted right.
struct SquareRoot {};

// Inputs: uint32 levels, and the last estimates of their noise, which have `extra_bits` more. It gives the
// next estimates, each a weighted sum of the two.
struct EstimateNoise {
  struct Weights {
    uint32_t level = 0;
    uint32_t estimate = 0;
  };
  Weights even, odd;  // by the channel's index
  int weight_bits = 0;
  int extra_bits = 0;
  bool stays_below_level = false;
};

// Inputs: those levels and estimates. It gives their difference, but at least a share of the level.
struct SubtractNoise {
  uint32_t least_share = 0;
  int share_bits = 0;
  int extra_bits = 0;
};

// Per-channel amplitude normalisation (PCAN). Inputs: uint32 levels; their noise; and a constant int16 table,
// which gives the gain as a parabola for each octave of noise. With x = level * gain >> shift in 12
// fractional bits, it gives x * x / 4 below 2 and x - 1 from there on, in 6.
struct GainControl {
  static constexpr int64_t table_entries = 125;
  int shift = 0;
};

// From uint32 to int16: scale * ln(input << shift), saturated; 0 for 0.
struct ScaledLog {
  int shift = 0;
  uint32_t scale = 1;
};

// Inputs: frames [signals, count, length] of int16 or float32, and optionally what earlier frames left over,
// [signals, length - step]. Each frame is added `step` further on, in order, and int16 sums saturate:
// [signals, (count - 1) * step + length].
struct OverlapAdd {
  int64_t step = 1;
};

using SignalStep = std::variant<ApplyWindow, Headroom, ShiftLeft, Energy, FilterBank, SquareRoot,
                                EstimateNoise, SubtractNoise, GainControl, ScaledLog, OverlapAdd>;

}  // namespace snugc
