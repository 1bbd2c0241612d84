#pragma once

#include <string_view>
#include <vector>

namespace snugc {

struct SupportedOperator {
  std::string_view format;  // "tflite" or "onnx"
  std::string_view name;
  std::string_view types;
  std::string_view note;
};

// Read off the importers' own tables, in their order.
std::vector<SupportedOperator> supported_operators();

}  // namespace snugc
