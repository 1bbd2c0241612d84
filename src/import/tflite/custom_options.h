#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "import/tflite/call.h"

namespace snugc::tflite {

// The options of a custom operator that snugc has, which are a FlexBuffer map. Whatever is corrupt, missing
// or out of range throws.
class CustomOptions {
 public:
  explicit CustomOptions(const Call& call);

  float real(const char* name, std::optional<float> otherwise = std::nullopt) const;
  int64_t count(const char* name, std::optional<float> otherwise = std::nullopt) const;  // at least 1
  int integer(const char* name) const;                                                   // at least 0

 private:
  double number(const char* name, std::optional<float> otherwise) const;

  std::vector<uint8_t> bytes_;
};

}  // namespace snugc::tflite
