#include "ethos/filter.h"

#include <algorithm>

#include "ethos/compression.h"

namespace snugc::ethos {
namespace {

// Two cores take alternate output channels.
class CoreShare {
 public:
  CoreShare(const Npu& npu, const Filter& filter, Traversal traversal, int core)
      : filter_(filter),
        is_kernel_first_(traversal.is_kernel_first),
        core_(core),
        cores_(npu.cores),
        lanes_(npu.micro_block().depth),
        outputs_(ceil_div(filter.outputs - core, npu.cores)),
        block_depth_(traversal.block_depth / npu.cores),
        slice_depth_(is_kernel_first_ || filter.input_bytes == 2 ? 16 : 32) {}

  // Ten bytes each.
  void append_scales(std::vector<uint8_t>& bytes) const {
    const auto put = [&](uint64_t number, int count) {
      for (int index = 0; index < count; ++index) bytes.push_back(static_cast<uint8_t>(number >> 8 * index));
    };
    for (int64_t output = core_; output < filter_.outputs; output += cores_) {
      put(filter_.biases[output], 5);
      put(filter_.scales[output].factor, 4);
      put(filter_.scales[output].shift, 1);
    }
    bytes.resize(round_up(std::ssize(bytes), alignment_bytes));
  }

  // In the order that the MAC array takes them, with zeros where it has nothing to do.
  std::vector<int16_t> ordered_weights() const {
    std::vector<int16_t> weights;
    const int part_height = 8 / filter_.y.dilation, part_width = 8 / filter_.x.dilation;
    for (int64_t output = 0; output < outputs_; output += block_depth_) {
      for (int64_t input = 0; input < filter_.inputs; input += slice_depth_) {
        for (int y = 0; y < filter_.y.size; y += part_height) {
          for (int x = 0; x < filter_.x.size; x += part_width) {
            append_part(weights, {output, std::min(output + block_depth_, outputs_)}, input,
                        {y, std::min(y + part_height, filter_.y.size)},
                        {x, std::min(x + part_width, filter_.x.size)});
          }
        }
      }
    }
    return weights;
  }

 private:
  void append_part(std::vector<int16_t>& weights, Range outputs, int64_t first_input, Range rows,
                   Range columns) const {
    const int64_t run = filter_.is_depthwise ? 1 : 8;
    const int64_t taps = rows.size() * columns.size();
    const int64_t padded_taps = round_up(taps, filter_.is_depthwise ? 4
                                               : is_kernel_first_   ? 4 / filter_.input_bytes
                                                                    : 1);
    // Kernel-first visits the runs of inputs outside the taps, and depth-first within them.
    const int64_t inner_inputs = filter_.is_depthwise || is_kernel_first_ ? run : slice_depth_;
    const int64_t end_input = std::min(first_input + slice_depth_, filter_.inputs);
    for (int64_t outer = first_input; outer < end_input; outer += inner_inputs) {
      for (int64_t group = outputs.first; group < outputs.end; group += lanes_) {
        for (int64_t tap = 0; tap < padded_taps; ++tap) {
          const int64_t place =
              (rows.first + tap / columns.size()) * filter_.x.size + columns.first + tap % columns.size();
          for (int64_t input = outer; input < outer + inner_inputs; input += run) {
            for (int64_t output = group; output < group + lanes_; ++output)
              append_run(weights, output, place, input, tap < taps && output < outputs_ ? run : 0, run);
          }
        }
      }
    }
  }

  void append_run(std::vector<int16_t>& weights, int64_t output, int64_t place, int64_t input, int64_t wanted,
                  int64_t length) const {
    const int64_t count = std::clamp<int64_t>(filter_.inputs - input, 0, wanted);
    const int64_t first =
        ((output * cores_ + core_) * filter_.y.size * filter_.x.size + place) * filter_.inputs + input;
    for (int64_t index = 0; index < length; ++index)
      weights.push_back(index < count ? filter_.weights[first + index] : int16_t{0});
  }

  const Filter& filter_;
  bool is_kernel_first_;
  int64_t core_, cores_, lanes_, outputs_, block_depth_, slice_depth_;
};

}  // namespace

PackedFilter pack(const Npu& npu, const Filter& filter, Traversal traversal,
                  std::vector<uint8_t>& constants) {
  PackedFilter packed{traversal};
  for (int core = 0; core < std::min<int64_t>(npu.cores, filter.outputs); ++core) {
    const CoreShare share(npu, filter, traversal, core);
    const int64_t start_bytes = std::ssize(constants);
    share.append_scales(constants);
    packed.scales_bytes.at(core) = {start_bytes, std::ssize(constants)};
    const std::vector<uint8_t> stream = compress(share.ordered_weights());
    constants.insert(constants.end(), stream.begin(), stream.end());
    packed.weights_bytes.at(core) = {packed.scales_bytes.at(core).end, std::ssize(constants)};
  }
  return packed;
}

}  // namespace snugc::ethos
