#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// A camera in front of the model.
struct ImageOptions {
  ConvertImage conversion;  // but for its crop
  int width = 0;            // of the sensor; 0 if there is no camera
  int height = 0;
  bool stretches = false;  // otherwise the middle of the frame is cropped to the model's proportions
  // The model takes (level - mean) / deviation. Each is empty, or has one number, or one for each channel.
  std::vector<float> means;
  std::vector<float> deviations;
  std::string detail_flag;  // any that was given, and means nothing without a camera
};

// How a model's inputs and outputs are to differ from its file's.
struct PortOptions {
  std::optional<DType> input_type;
  std::optional<DType> output_type;
  bool has_channels_last = false;  // of inputs
  ImageOptions image;

  bool has_image() const { return image.width > 0; }
  bool changes_ports() const { return input_type || output_type || has_channels_last || has_image(); }
};

}  // namespace snugc
