#include "kernels/learned.h"

#include <bit>

#include "base/text.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

struct Extraction {
  std::vector<std::string> paths;
  std::vector<uint64_t> slots;  // eight little-endian bytes each, of which a field takes as many as it has

  // Leaves 0 for what it takes.
  void take(const std::string& path, Parameter& parameter, bool within_learned) {
    const bool is_learned = std::exchange(parameter.is_learned, false) || within_learned;
    if (!parameter.pointee.empty()) return;
    if (auto* fields = std::get_if<Fields>(&parameter.value)) {
      for (Field& field : *fields) take(path + "." + field.name, field.value, is_learned);
    } else if (auto* items = std::get_if<Parameter::List>(&parameter.value)) {
      for (size_t index = 0; index < items->size(); ++index)
        take(fmt::format("{}[{}]", path, index), (*items)[index], is_learned);
    } else if (is_learned) {
      const auto* real = std::get_if<float>(&parameter.value);
      paths.push_back(path);
      slots.push_back(real ? std::bit_cast<uint32_t>(*real) : std::get<int64_t>(parameter.value));
      parameter = 0;
    }
  }
};

}  // namespace

void move_learned_parameters(Kernel& kernel) {
  // Weights that others read start on a page.
  if (!kernel.weight_parts.empty()) return;
  Extraction taken;
  for (Field& field : kernel.parameters) taken.take("params." + field.name, field.value, false);
  if (taken.paths.empty()) return;

  std::string body;
  for (size_t index = 0; index < taken.paths.size(); ++index)
    append(body, "  snug_copy_little_endian(&{0}, call->weights + {1}, sizeof {0});\n", taken.paths[index],
           index * sizeof(uint64_t));
  const Constant slots = owned_constant(taken.slots);
  const std::string function = fmt::format("{}_updatable{}", kernel.function, taken.paths.size());
  const std::string head = fmt::format("void {0}(const {0}_params *fixed, const snug_call *call)", function);
  const Source wrapper{
      .name = function,
      .declarations = fmt::format("typedef {}_params {}_params;\n{};\n", kernel.function, function, head),
      .definitions = fmt::format(R"({0} {{
  {1}_params params = *fixed;
  snug_call inner = *call;
{2}  inner.weights += {3};
  {1}(&params, &inner);
}}
)",
                                 head, kernel.function, body, slots.size_bytes()),
      .needs = {runtime_source("common/byte_order")},
      .structs = {{function + "_params", {kernel.function + "_params"}}},
      .local_types = {function + "_params", "snug_call"}};
  kernel.source = calling(std::make_shared<const Source>(wrapper), {kernel.source});
  kernel.function = function;
  kernel.weights = joined_constant({slots, kernel.weights});
}

}  // namespace snugc
