#include "emit/byte_order.h"

#include <algorithm>

#include "base/text.h"

namespace snugc {

bool has_words(const Module& module) {
  return std::ranges::any_of(module.plan.constants, [](const PlacedConstant& constant) {
    return !constant.content.words().empty();
  });
}

std::string byte_order_macros(const Module& module) {
  constexpr const char* if_big = "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__";
  if (!has_words(module)) return "";
  const bool has_twins = std::ranges::any_of(module.plan.constants, [](const PlacedConstant& each) {
    return each.big_endian_offset_bytes.has_value();
  });
  if (!module.weights.in_file || has_twins) {
    return fmt::format(
        "\n{}\n#define SNUG_BY_ORDER(little, big) big\n#else\n#define SNUG_BY_ORDER(little, big) "
        "little\n#endif\n",
        if_big);
  }
  return fmt::format(
      "\n{}\n{}\n#endif\n", if_big,
      module.target.cpu->is_big_endian
          ? "#else\n#error \"this model's file of weights is for a big-endian CPU\""
          : "#error \"this model's file of weights is little-endian; compile with --target s390x, "
            "or with --weights c\"");
}

std::string constant_offset(const Module& module, int64_t offset_bytes) {
  const auto placed =
      std::ranges::lower_bound(module.plan.constants, offset_bytes, {}, &PlacedConstant::offset_bytes);
  if (placed == module.plan.constants.end() || placed->offset_bytes != offset_bytes ||
      !placed->big_endian_offset_bytes)
    return std::to_string(offset_bytes);
  return fmt::format("SNUG_BY_ORDER({}, {})", offset_bytes, placed->big_endian_offset_bytes.value_or(0));
}

Constant as_stored(const Module& module, const Constant& constant) {
  return module.target.cpu->is_big_endian ? big_endian(constant) : constant;
}

}  // namespace snugc
