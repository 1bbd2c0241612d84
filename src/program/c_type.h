#pragma once

#include <string>

#include "base/text.h"
#include "graph/graph.h"

namespace snugc {

inline std::string c_type(DType type) {
  if (type == DType::float32) return "float";
  return fmt::format("{}_t", name_of(type == DType::boolean ? DType::uint8 : type));
}

}  // namespace snugc
