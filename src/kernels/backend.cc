#include "kernels/backend.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/ethos/ethos.h"
#include "kernels/learned.h"
#include "kernels/runtime.h"
#include "kernels/thrift.h"
#include "kernels/zdnn/zdnn.h"

namespace snugc {
namespace {

template <typename... Kinds>
bool is(const Layer& layer) {
  return (std::holds_alternative<Kinds>(layer) || ...);
}

// For a layer that no tuned back end took. Some are made of other kernels, or are about as fast in plain C.
std::string_view fallback_advice(const Layer& layer, const Kernel& kernel, const KernelLookup& lookup) {
  const auto* conv = std::get_if<ConvLayer>(&layer);
  const auto* product = std::get_if<MatMulLayer>(&layer);
  const bool multiplies_floats =
      (conv && conv->has_float_sums()) || (product && product->has_float_sums()) || is<RecurrentLayer>(layer);
  if (multiplies_floats && lookup.float_unit() != FloatUnit::none) return "";
  // The callee of such a layer is only its inner loop.
  const bool is_driven = conv && conv->has_int8_values() && conv->kind != ConvLayer::Kind::transposed;
  if (is<BlockLayer, DenseRowsLayer, ControlLayer, ScanLayer, CustomLayer, SlopesLayer, TopKLayer,
         SuppressionLayer, FourierLayer, FramesLayer, SignalLayer, BandedLayer, ImageLayer>(layer) ||
      (conv && !is_driven && !kernel.source->callees.empty()))
    return kernel.advice;
  if (is<StridedLayer>(layer))
    return "It only moves data; a model that keeps its channels last needs less of that";
  if (is<CopyLayer, ConcatRowsLayer, ConcatRunsLayer, PadLayer, BorderLayer>(layer))
    return "It only copies data; padding with zeros just before a convolution would cost nothing";
  if (is<QuantizeLayer, QuantizePlanesLayer, DequantizeLayer>(layer))
    return "--input-type int8 and --output-type int8 drop the conversions at a model's ends";
  if (lookup.is_updatable) return "Without --updatable it may have a tuned one";
  return "The usual operators are tuned in int8, so quantise it or replace it with one of those";
}

}  // namespace

Kernels KernelLookup::find(const Layer& layer) const {
  if (npu) {
    ethos::Answer answer = ethos::translate(layer);
    if (answer.job.operations) return {ethos::kernel_of(std::move(answer))};
    KernelLookup of_cpu = *this;
    of_cpu.npu.reset();
    Kernels kernels = of_cpu.find(layer);
    for (Kernel& kernel : kernels) kernel.why_not_npu = answer.refusal;
    return kernels;
  }
  const auto* conv = std::get_if<ConvLayer>(&layer);
  return conv ? thrifty_kernels(*conv, *this) : ask_backends(layer);
}

Kernels KernelLookup::ask_backends(const Layer& layer) const {
  for (const Backend* backend : backends) {
    if (is_updatable && !backend->is_updatable && !(backend->can_update && backend->can_update(layer)))
      continue;
    Kernels kernels = backend->kernels(layer, *this);
    std::erase_if(kernels, [&](const Kernel& kernel) {
      return (is_word_aligned && kernel.alignment != Alignment{}) ||
             (is_for_stages && (kernel.tile_rows > 1 || kernel.state_bytes > 0));
    });
    for (Kernel& kernel : kernels) {
      // A back end may hand on a portable kernel, with a price of its own.
      if ((backend == backends.back() || kernel.name.starts_with("portable ")) && backends.size() > 1)
        kernel.advice = fallback_advice(layer, kernel, *this);
    }
    if (is_updatable) std::ranges::for_each(kernels, move_learned_parameters);
    if (!kernels.empty()) return kernels;
  }
  return {};
}

bool KernelLookup::suits_npu(const Layer& layer) const {
  return npu && ethos::translate(layer).job.operations;
}

Kernels KernelLookup::find_stages(const Layer& layer) const {
  KernelLookup lookup = *this;
  lookup.is_word_aligned = lookup.is_for_stages = true;
  return lookup.find(layer);
}

Work KernelLookup::copy_work(int64_t bytes) const {
  const auto copier = std::ranges::find_if(backends, &Backend::copy_work);
  invariant(copier != backends.end(), "a CPU has the portable back end");
  return bytes == 0 ? Work{} : (*copier)->copy_work(bytes);
}

FloatUnit KernelLookup::float_unit() const {
  for (const Backend* backend : backends) {
    if (backend->float_unit != FloatUnit::none) return backend->float_unit;
  }
  return FloatUnit::none;
}

bool KernelLookup::publishes_weights(const Graph& graph, const Node& node) const {
  return std::ranges::any_of(backends, [&](const Backend* backend) {
    return backend->publishes_weights && backend->publishes_weights(graph, node);
  });
}

SourceRef calling_convention() { return runtime_source("common/call"); }

std::vector<const Backend*> backends_for(WeightLayout layout, std::vector<const Backend*> of_cpu) {
  if (layout == WeightLayout::zdnn) of_cpu.insert(of_cpu.begin(), &zdnn::backend);
  return of_cpu;
}

}  // namespace snugc
