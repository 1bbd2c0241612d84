#include "rewrite/signs.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/strided.h"

namespace snugc {
namespace {

class NegativeChannels {
 public:
  NegativeChannels(const Tensor& weights, std::vector<float> scales)
      : scales_(std::move(scales)),
        stride_(scales_.size() == 1 ? 1 : whole_view(weights.shape).strides[weights.quantization.axis]) {}

  bool has_channel(int64_t channel) const { return scales_[channel % scales_.size()] < 0; }
  bool has_weight(int64_t index) const { return has_channel(index / stride_); }

 private:
  std::vector<float> scales_;
  int64_t stride_;
};

void check_negatable(const Constant& weights, const NegativeChannels& negative) {
  constexpr int64_t piece_bytes = 1 << 16;
  for (int64_t first = 0; first < weights.size_bytes(); first += piece_bytes) {
    const auto piece = weights.elements<int8_t>(first, std::min(piece_bytes, weights.size_bytes() - first));
    for (int64_t i = 0; i < std::ssize(piece); ++i) {
      if (piece[i] == -128 && negative.has_weight(first + i))
        fail(Fault::unsupported, "one of its weights is -128 and has a negative scale");
    }
  }
}

Constant negated_weights(const Constant& source, const NegativeChannels& negative) {
  return {"negate(" + source.description() + ")", source.size_bytes(),
          [source, negative](int64_t offset, std::span<uint8_t> out) {
            source.read(offset, out);
            for (uint8_t& weight : out) {
              if (negative.has_weight(offset++)) weight = -weight;
            }
          }};
}

Constant negated_bias(const Constant& source, int size_bytes, const NegativeChannels& negative) {
  return piecewise_constant("negate(" + source.description() + ")", source.size_bytes() / size_bytes,
                            size_bytes, [source, negative](int64_t channel, std::span<uint8_t> out) {
                              source.read(channel * std::ssize(out), out);
                              uint64_t bias = 0;
                              std::memcpy(&bias, out.data(), out.size());
                              if (negative.has_channel(channel)) bias = -bias;
                              std::memcpy(out.data(), &bias, out.size());
                            });
}

}  // namespace

bool needs_positive_scales(const Tensor& weights) {
  return weights.type == DType::int8 && weights.constant &&
         std::ranges::any_of(weights.quantization.scales, [](float scale) { return scale < 0; });
}

LayerConstants with_positive_scales(LayerConstants layer) {
  auto& [weights, bias] = layer;
  std::vector<float> signed_scales = weights.quantization.scales;
  for (float& scale : weights.quantization.scales) scale = std::abs(scale);
  check_tensor(weights);
  if (weights.quantization.zero_point != 0 || !weights.quantization.zero_points.empty())
    fail(Fault::unsupported, "its weights have a zero point and a negative scale");

  const NegativeChannels negative(weights, std::move(signed_scales));
  if (weights.constant) {
    check_negatable(*weights.constant, negative);
    weights.constant = negated_weights(*weights.constant, negative);
  }
  // A float bias has no scale.
  if (bias && bias->constant && bias->type != DType::float32)
    bias->constant = negated_bias(*bias->constant, element_bytes(bias->type), negative);
  return layer;
}

}  // namespace snugc
