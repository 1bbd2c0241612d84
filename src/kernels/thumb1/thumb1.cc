#include "kernels/thumb1/thumb1.h"

#include <algorithm>
#include <iterator>

#include "kernels/filters.h"

namespace snugc::thumb1 {
namespace {

template <bool HasThumb2>
Kernels kernels_on(const ConvLayer& layer, const KernelLookup& lookup) {
  if (!layer.has_int8_values() || layer.kind == ConvLayer::Kind::transposed) return {};
  const Machine machine = {lookup.prices, HasThumb2};
  if (layer.kind == ConvLayer::Kind::ordinary) {
    Kernels kernels = conv_kernels(layer, machine, lookup.is_for_stages);
    // One pixel shares no weight, and in Thumb-2 plain C then comes close with no scratch.
    if (HasThumb2 && !lookup.is_for_stages && layer.arithmetic == Arithmetic::int8 && is_pointwise(layer) &&
        layer.output.width == 1)
      std::ranges::move(backend_in_software.kernels(layer, lookup), std::back_inserter(kernels));
    return kernels;
  }
  return layer.input.channels == 1 ? conv_kernels(as_ordinary_conv(layer), machine, lookup.is_for_stages)
                                   : depthwise_kernels(layer, machine);
}

Kernels kernels_for(const QuotientLayer& layer, const Machine& machine) {
  const std::optional<SumsLayer> sums = as_sums(layer);
  return sums ? thumb1::kernels_for(*sums, machine) : Kernels{};
}

template <bool HasThumb2, typename Kind>
auto kernels_on(const Kind& layer, const KernelLookup& lookup) -> decltype(kernels_for(layer, Machine{})) {
  return kernels_for(layer, Machine{lookup.prices, HasThumb2});
}

}  // namespace

constinit const Backend backend = {.name = "thumb1", .kernels = SNUGC_KERNELS_BY(kernels_on<false>)};
constinit const Backend backend_with_thumb2 = {.name = "thumb1",
                                               .kernels = SNUGC_KERNELS_BY(kernels_on<true>)};

void add_small(Routine& routine, std::string_view to, int value) {
  if (value != 0) routine.op("{} {}, #{}", value < 0 ? "subs" : "adds", to, std::abs(value));
}

void write_lower_clamp(Routine& routine, int min, std::string_view value, std::string_view spare) {
  add_small(routine, value, -min);
  routine.op("asrs {}, {}, #31", spare, value);
  routine.op("bics {}, {}", value, spare);
  add_small(routine, value, min);
}

void write_upper_clamp(Routine& routine, int max, std::string_view value, std::string_view spare) {
  add_small(routine, value, -max);
  routine.op("asrs {}, {}, #31", spare, value);
  routine.op("ands {}, {}", value, spare);
  add_small(routine, value, max);
}

std::string sum_name(int index) { return fmt::format("sum_{}", index); }

void name_sums(Routine& routine, int count, int first_register) {
  for (int index = 0; index < count; ++index)
    routine.name_register(sum_name(index),
                          first_register + index <= 12 ? first_register + index : thumb::link_register);
}

void store_sums(Routine& routine, int count, std::string_view pointer, std::span<const std::string> through) {
  for (int index = 0; index < count;) {
    std::vector<std::string> filled;
    for (; index < count && filled.size() < through.size(); ++index) {
      filled.push_back(through[filled.size()]);
      routine.op("mov {}, {}", filled.back(), sum_name(index));
    }
    routine.op("stm {}!, {{{}}}", pointer, join(filled, ", "));
  }
}

}  // namespace snugc::thumb1
