#include "kernels/learned.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "base/integers.h"
#include "base/text.h"

namespace snugc {
namespace {

constexpr std::string_view wrapper_mark = "_updatable";

// One that is missed here stays in the code. Another model's file is then refused, and never misread.
bool is_learned(std::string_view name) {
  constexpr std::array words{"zero",   "scale", "multiplier", "limits",  "range",  "rule",
                             "min",    "max",   "cell",       "of_",     "cutoff", "bias",
                             "offset", "shift", "factor",     "fraction"};
  return !name.ends_with("_bytes") && std::ranges::any_of(words, [&](const char* word) {
    return name.find(word) != std::string_view::npos;
  });
}

// Eight little-endian bytes, of which a field takes as many as it has.
std::optional<uint64_t> slot_for(const std::string& literal) {
  char* end = nullptr;
  const int64_t integer = std::strtoll(literal.c_str(), &end, 10);
  if (*end == '\0') return integer;
  const float real = std::strtof(literal.c_str(), &end);
  if (end != literal.c_str() && (*end == '\0' || std::string_view(end) == "f"))
    return std::bit_cast<uint32_t>(real);
  return std::nullopt;
}

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : list.substr(1, list.size() - 2)) {
    depth += c == '{' || c == '(' ? 1 : c == '}' || c == ')' ? -1 : 0;
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else if (c != ' ' || !items.back().empty()) {
      items.back() += c;
    }
  }
  return items;
}

struct Extraction {
  std::vector<std::string> paths;
  std::vector<uint64_t> slots;

  // Returns the initialiser, with 0 for what was taken.
  std::string take(const std::string& path, const std::string& value, bool learned) {
    if (!value.starts_with('{')) {
      const std::optional<uint64_t> slot = learned ? slot_for(value) : std::nullopt;
      if (!slot) return value;
      paths.push_back(path);
      slots.push_back(*slot);
      return "0";
    }
    std::vector<std::string> items = items_of(value);
    for (size_t index = 0; index < items.size(); ++index) {
      std::string& item = items[index];
      const size_t equals = item.starts_with('.') ? item.find(" = ") : std::string::npos;
      if (equals == std::string::npos) {
        if (!item.empty()) item = take(fmt::format("{}[{}]", path, index), item, learned);
        continue;
      }
      const std::string field = item.substr(0, equals);
      item = fmt::format(
          "{} = {}", field,
          take(fmt::format("{}{}", path, field), item.substr(equals + 3), learned || is_learned(field)));
    }
    return fmt::format("{{{}}}", join(items, ", "));
  }
};

}  // namespace

Kernel with_learned_parameters(Kernel kernel) {
  if (kernel.function.find(wrapper_mark) != std::string::npos || !kernel.weight_parts.empty()) return kernel;
  Extraction taken;
  for (Field& field : kernel.parameters)
    field.value = taken.take("params." + field.name, field.value, is_learned(field.name));
  if (taken.paths.empty()) return kernel;

  std::string body;
  for (size_t index = 0; index < taken.paths.size(); ++index)
    append(body, "  memcpy(&{0}, call->weights + {1}, sizeof {0});\n", taken.paths[index],
           index * sizeof(uint64_t));
  const Constant slots = owned_constant(taken.slots);
  const std::string function = fmt::format("{}{}{}", kernel.function, wrapper_mark, taken.paths.size());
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
      .structs = {{function + "_params", {kernel.function + "_params"}}},
      .local_types = {function + "_params", "snug_call"}};
  kernel.source = calling(std::make_shared<const Source>(wrapper), {kernel.source});
  kernel.function = function;
  kernel.weights = joined_constant({slots, kernel.weights});
  return kernel;
}

}  // namespace snugc
