// Chooses a layer's panels and tile functions; see runtime/floats/tile.h.
#pragma once

#include <vector>

#include "kernels/backend.h"
#include "kernels/thumb/float_tile.h"

namespace snugc::portable {

using thumb::TileForm;

// How a driver will call the tile functions.
struct TileUse {
  int64_t most_pixels = 1;
  bool has_few_pixels = false;  // in most calls
  int64_t usual_steps = 1;      // of a stretch
  int64_t step_multiple = 1;    // of every stretch
  int64_t pixel_multiple = 1;   // of every run of pixels
};

class FloatTiles {
 public:
  FloatTiles(const ConvLayer& layer, const KernelLookup& lookup, TileUse use);

  // The most that any build takes at once, and the most that is priced.
  int most_pixels() const { return most_pixels_; }
  int priced_pixels() const { return static_cast<int>(costs_.size()); }
  // As snug_size_tile() has it.
  int pixels_taken(int64_t pixels) const;

  std::string name() const { return name_; }  // such as "helium float 3x8"
  Parameter parameter() const { return fields_; }
  const std::vector<SourceRef>& sources() const { return sources_; }

  // The biases, and any scales.
  Constant records() const;
  // Those of every group.
  Constant panels() const;
  // What must follow the last of either.
  Constant room() const { return filled_constant(room_bytes_); }

  // Of one group.
  Work work(int pixels, int64_t stretches, int64_t steps_each) const;

 private:
  // Of all panels.
  struct Cost {
    thumb::PanelWork work;
    int round_steps = 0;  // 0 if there is no such tile
  };

  Parameter::List use_assembly(const KernelLookup& lookup, TileUse use);
  Parameter::List use_c(const KernelLookup& lookup);

  ConvLayer layer_;
  TileForm form_ = TileForm::ordinary;
  int64_t outputs_ = 1;  // of a group
  int64_t width_ = 1;
  int most_pixels_ = 1;
  int64_t room_bytes_ = 0;
  std::string name_;
  Fields fields_;
  std::vector<SourceRef> sources_;
  std::vector<Cost> costs_;  // for 1 pixel, 2 pixels...
};

// Whether each of its channels has an input of its own, so that they all count as one group.
bool is_channelwise(const ConvLayer& layer);

// Whether the tile functions keep two sums for each output.
bool keeps_latest_sums(const ConvLayer& layer);

}  // namespace snugc::portable
