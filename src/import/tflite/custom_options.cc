#include "import/tflite/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include "base/error.h"

namespace snugc::tflite {

CustomOptions::CustomOptions(const Call& call) {
  if (const auto* bytes = call.operation().table->custom_options())
    bytes_.assign(bytes->begin(), bytes->end());
  std::vector<uint8_t> seen;
  if (!flexbuffers::VerifyBuffer(bytes_.data(), bytes_.size(), &seen) ||
      !flexbuffers::GetRoot(bytes_).IsMap())
    fail(Fault::invalid, "its options are missing or corrupt");
}

double CustomOptions::number(const char* name, std::optional<float> otherwise) const {
  const flexbuffers::Reference value = flexbuffers::GetRoot(bytes_).AsMap()[name];
  if (value.IsNumeric() || value.IsBool()) return value.AsDouble();
  if (!otherwise) fail(Fault::invalid, "it lacks the option {}", name);
  return *otherwise;
}

float CustomOptions::real(const char* name, std::optional<float> otherwise) const {
  return static_cast<float>(number(name, otherwise));
}

int64_t CustomOptions::count(const char* name, std::optional<float> otherwise) const {
  const double value = number(name, otherwise);
  if (!(value >= 1 && value <= 1 << 24)) fail(Fault::invalid, "its {} is {}", name, value);
  return static_cast<int64_t>(value);
}

int CustomOptions::integer(const char* name) const {
  const double value = number(name, std::nullopt);
  if (!(value >= 0 && value <= INT32_MAX)) fail(Fault::invalid, "its {} is {}", name, value);
  return static_cast<int>(value);
}

}  // namespace snugc::tflite
