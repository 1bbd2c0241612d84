#include "base/text.h"
#include "kernels/parameters.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

SourceRef renamed(const SourceRef& source, const std::string& folder, const std::string& model,
                  const std::string& name) {
  if (source->name == folder + model) return runtime_source(folder + name);
  if (!source->name.starts_with(folder + model + "_")) return source;
  const auto rename = [&](const std::string& text) {
    return replace_all(replace_all(text, model, name), to_upper(model), to_upper(name));
  };
  Source instance{rename(source->name), rename(source->declarations), rename(source->definitions)};
  instance.calls_libm = source->calls_libm;
  for (const SourceRef& needed : source->needs)
    instance.needs.push_back(renamed(needed, folder, model, name));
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

SourceRef instance_of(const std::string& model, const std::string& file, const std::string& name,
                      const std::string& folder) {
  return renamed(runtime_source(fmt::format("{}/{}_{}", folder, model, file)), folder + "/", model, name);
}

Kernel typed_kernel(DType type, const std::string& file, const std::string& function, Fields parameters,
                    const OutputLimits& limits, Work row, Constant weights) {
  parameters.push_back(
      {"range", type == DType::float32 ? range_parameter(limits.range) : range_parameter(limits.clamp)});
  return {.name = fmt::format("{} {}", short_name(type), function),
          .function = fmt::format("snug_{}_{}", short_name(type), function),
          .parameters = std::move(parameters),
          .source = instance_of("f32", file, short_name(type)),
          .weights = std::move(weights),
          .work = work_by_rows(row)};
}

}  // namespace snugc::portable
