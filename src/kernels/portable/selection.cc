// Kernels that keep the best of many candidates.
#include "ops/selection.h"

#include <bit>

#include "base/text.h"
#include "kernels/portable/portable.h"

namespace snugc::portable {
namespace {

constexpr int64_t rank_instructions = 16;
constexpr int64_t waiting_candidates = 16;  // SNUG_WAITING
constexpr int64_t candidate_bytes = 12;

Parameter type_parameter(const Tensor& tensor) {
  return "SNUG_SCORE_" + to_upper(std::string(name_of(tensor.type)));
}

Parameter reals_parameter(const Tensor& tensor) {
  const bool is_real = tensor.type == DType::float32;
  return Fields{{"type", type_parameter(tensor)},
                {"zero_point", learned(tensor.quantization.zero_point)},
                {"scale", learned(is_real ? 1.0F : tensor.quantization.scale())}};
}

int64_t log2_of(int64_t count) { return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(count))); }

}  // namespace

Kernels kernels_for(const TopKLayer& layer, const KernelLookup& /*lookup*/) {
  const Operation& operation = layer.operation;
  const Tensor& scores = operation.input();
  const int64_t depth = scores.shape.back(), kept = operation.output().shape.back();
  const int64_t score_bytes = element_bytes(scores.type);
  const int64_t item_bytes =
      operation.inputs() > 1 ? operation.input(1).size_bytes() / element_count(scores.shape) : 0;
  const std::vector<int64_t>& offsets = layer.output_offsets_bytes;
  // Of scores in no order, about k ln(n / k) displace another.
  const int64_t sifts = kept + kept * log2_of(depth / kept) * 7 / 10;
  const int64_t level_instructions = 110 + 7 * (score_bytes + 4 + item_bytes);
  const int64_t vector_instructions =
      depth * rank_instructions + sifts * (110 + (log2_of(kept) - 1) * level_instructions);
  return {file_kernel("top_k",
                      {{"type", type_parameter(scores)},
                       {"sign", operation.op<TopK>().largest ? 1 : -1},
                       {"kept", kept},
                       {"row_vectors", layer.row_vectors},
                       {"row_depth", depth / layer.fold},
                       {"fold", layer.fold},
                       {"score_bytes", score_bytes},
                       {"item_bytes", item_bytes},
                       {"indices_at", offsets[1]},
                       {"items_at", offsets[2]},
                       {"record_bytes", offsets.back()}},
                      {layer.row_vectors * (40 + vector_instructions / layer.fold)})};
}

Kernels kernels_for(const SuppressionLayer& layer, const KernelLookup& /*lookup*/) {
  const Operation& operation = layer.operation;
  const auto& op = operation.op<SuppressBoxes>();
  const Tensor &boxes = operation.input(), &scores = operation.input(1);
  const int64_t most = operation.output().shape[0];
  const bool has_anchors = op.form == SuppressBoxes::Form::offsets;
  // The work depends on the scene. This is for one that fills the output, and hides as many boxes as it
  // keeps.
  const int64_t of_group = op.by_class ? std::min(op.most_of_class, most) : most;
  const int64_t passes = ceil_div(2 * of_group, waiting_candidates);
  Kernel kernel =
      file_kernel("suppress",
                  {{"boxes", reals_parameter(boxes)},
                   {"scores", reals_parameter(scores)},
                   {"batch", scores.shape[0]},
                   {"count", scores.shape[1]},
                   {"classes", scores.shape[2]},
                   {"box_values", boxes.shape[2]},
                   {"form", has_anchors                               ? "SNUG_OFFSETS"
                            : op.form == SuppressBoxes::Form::centres ? "SNUG_CENTRES"
                                                                      : "SNUG_CORNERS"},
                   {"divisors", learned(Parameter::List(op.divisors.begin(), op.divisors.end()))},
                   {"least_rank", learned(least_rank(op, scores))},
                   {"most_overlap", learned(op.most_overlap)},
                   {"most", most},
                   {"most_of_class", std::min(op.most_of_class, most)},
                   {"group_classes", op.by_class ? 1 : scores.shape[2]}},
                  {std::min(saturating_product(passes * rank_instructions, element_count(scores.shape)),
                            int64_t{1} << 48) +
                   2 * most * (400 + 15 * std::min<int64_t>(of_group, 1 << 16))},
                  has_anchors ? in_words(operation.input(2)) : Constant());
  kernel.scratch_bytes = waiting_candidates * candidate_bytes;
  return {kernel};
}

}  // namespace snugc::portable
