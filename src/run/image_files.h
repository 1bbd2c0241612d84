// PNG and JPEG files, as the frames that a camera would have given.
#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.h"
#include "run/npy.h"

namespace snugc {

bool is_image_file(std::span<const uint8_t> file);

// For a tensor that a ConvertImage reads. A picture of another size is first cropped to the sensor's
// proportions and resized. Throws Fault::invalid.
Array frame_from_image(std::span<const uint8_t> file, const Graph& graph, TensorId frame);

}  // namespace snugc
