#include "kernels/linear/instances.h"

#include <cmath>

#include "base/text.h"
#include "kernels/linear/linear.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

SourceRef renamed(const SourceRef& source, const std::string& model, const std::string& name) {
  if (source->name == "linear/" + model) return runtime_source("linear/" + name);
  if (!source->name.starts_with("linear/" + model + "_")) return source;
  const auto rename = [&](const std::string& text) {
    return replace_all(replace_all(text, model, name), to_upper(model), to_upper(name));
  };
  Source instance{rename(source->name), rename(source->declarations), rename(source->definitions)};
  for (const SourceRef& needed : source->needs) instance.needs.push_back(renamed(needed, model, name));
  return std::make_shared<Source>(std::move(instance));
}

const char* short_name(DType type) {
  switch (type) {
    case DType::int8: return "s8";
    case DType::uint8: return "u8";
    case DType::int16: return "s16";
    default: return "f32";
  }
}

}  // namespace

SourceRef instance_of(const std::string& model, const std::string& file, const std::string& name) {
  return renamed(runtime_source(fmt::format("linear/{}_{}", model, file)), model, name);
}

// Every finite limit is a whole number.
std::string range_initializer(RealClamp range, bool is_float) {
  const auto text = [&](float limit) -> std::string {
    if (std::isinf(limit)) return limit < 0 ? "-INFINITY" : "INFINITY";
    return fmt::format("{}{}", static_cast<int32_t>(limit), is_float ? ".0f" : "");
  };
  return braced({{"min", text(range.min)}, {"max", text(range.max)}});
}

Kernel typed_kernel(DType type, const std::string& file, const std::string& function, Fields parameters,
                    RealClamp range, int64_t row_cycles, Constant weights) {
  parameters.emplace_back("range", range_initializer(range, type == DType::float32));
  return {.name = fmt::format("{} {}", short_name(type), function),
          .function = fmt::format("snug_{}_{}", short_name(type), function),
          .parameters = std::move(parameters),
          .source = instance_of("f32", file, short_name(type)),
          .weights = std::move(weights),
          .cycles = [row_cycles](CallShape call) { return 30 + call.rows * (row_cycles + 30); }};
}

}  // namespace snugc
