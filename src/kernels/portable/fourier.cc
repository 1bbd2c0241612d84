// Fast Fourier transforms. runtime/fourier is written for complex floats, and renamed for integers.
#include "ops/fourier.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "kernels/portable/fourier.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

struct Format {
  const char* name;
  std::array<int64_t, 4> butterfly_instructions;  // for each radix from 2 on
  int64_t mirror_instructions;                    // to tell a bin from its mirror image
};

Format format_of(DType type) {
  if (type == DType::float32) return {"cf32", {22, 45, 56, 105}, 34};
  return type == DType::int16 ? Format{"ci16", {36, 75, 105, 175}, 48}
                              : Format{"ci32", {90, 175, 240, 440}, 110};
}

FourierPass pass_of(const Format& format, int64_t radix) {
  if (radix < 2 || radix > 5)
    return {"snug_any_radix", runtime_source("fourier/any_radix"), radix * (12 + 14 * radix)};
  const std::string file = fmt::format("radix{}", radix);
  return {fmt::format("snug_{}_{}", format.name, file), instance_of("cf32", file, format.name, "fourier"),
          format.butterfly_instructions.at(radix - 2)};
}

// For each group of the first pass: its number, with the digits in reverse.
std::vector<int32_t> first_inputs(const std::vector<int64_t>& radices) {
  std::vector<int32_t> firsts{0};
  for (const int64_t radix : std::span(radices).first(radices.size() - 1)) {
    const int64_t step = std::ssize(firsts);
    for (const int32_t first : std::exchange(firsts, {})) {
      for (int64_t digit = 0; digit < radix; ++digit)
        firsts.push_back(static_cast<int32_t>(first + digit * step));
    }
  }
  return firsts;
}

}  // namespace

Kernel fourier_kernel(const FourierLayer& layer, const std::optional<FourierPass>& radix4) {
  const Format format = format_of(layer.type);
  const int64_t count = complex_count(layer, layer.length);
  const std::vector<int64_t> radices = radices_of(count);
  Parameter::List factors;
  std::map<int64_t, SourceRef> sources;
  int64_t instructions = 100 + count * (layer.is_inverse ? 16 : 8) +
                         (layer.is_real ? count / 2 * format.mirror_instructions : 0);
  int64_t span = 1, scratch_values = 0;
  for (const int64_t radix : std::views::reverse(radices)) {
    const FourierPass pass = radix == 4 && radix4 ? *radix4 : pass_of(format, radix);
    factors.emplace_back(Parameter::List{pass.function, radix});
    sources[std::min<int64_t>(radix, 6)] = pass.source;
    instructions += 50 + 25 * span + count / radix * pass.instructions;
    span *= radix;
    if (pass.function == "snug_any_radix") scratch_values = std::max(scratch_values, radix);
  }
  if (layer.is_real && layer.is_inverse) scratch_values += count;
  const auto callees = std::views::values(sources);
  return {
      .name = fmt::format("{} fourier", format.name),
      .function = fmt::format("snug_{}_fourier", format.name),
      .parameters = {{"row_vectors", layer.row_vectors},
                     {"count", count},
                     {"is_real", layer.is_real},
                     {"is_inverse", layer.is_inverse},
                     {"factors", pointer_to(fmt::format("snug_{}_factor", format.name), std::move(factors))}},
      .source =
          calling(instance_of("cf32", "fourier", format.name, "fourier"), {callees.begin(), callees.end()}),
      .weights = joined_constant(
          {in_words(owned_constant(fourier_turns(layer, layer.type, count)), element_bytes(layer.type)),
           owned_words(first_inputs(radices))}),
      .scratch_bytes = scratch_values * 2 * element_bytes(layer.type),
      .work = work_by_rows({layer.row_vectors * instructions})};
}

Kernels kernels_for(const FourierLayer& layer, const KernelLookup& /*lookup*/) {
  return {fourier_kernel(layer)};
}

}  // namespace snugc::portable
