// SPACE_TO_BATCH_ND and its inverse, as a pad or a crop around one transpose. simplify() knows this form, and
// turns a convolution between the two into a dilated one.
#include "base/error.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {
namespace {

// A signal counts as an image of one row.
struct Blocks {
  Shape image;
  int64_t rows = 1;
  int64_t columns = 1;
  std::vector<int64_t> before;  // the pads or crops, for each axis of the operator's own input
  std::vector<int64_t> after;

  Shape with_rank(Shape shape) const {
    if (before.size() == 3) shape.erase(shape.begin() + 1);
    return shape;
  }
};

Blocks read_blocks(const Call& call, std::string_view margins) {
  Blocks blocks{call.shape(call.input(0))};
  const size_t rank = blocks.image.size();
  if (rank != 3 && rank != 4) fail(Fault::unsupported, "its input has {} axes, not 3 or 4", rank);
  const std::vector<int64_t> sizes = call.integers(1, "block shape", rank - 2);
  const std::vector<int64_t> widths = call.integers(2, margins, 2 * (rank - 2));
  blocks.before = blocks.after = std::vector<int64_t>(rank);
  constexpr int64_t limit = 1 << 20;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const int64_t before = blocks.before[axis + 1] = widths[2 * axis];
    const int64_t after = blocks.after[axis + 1] = widths[2 * axis + 1];
    if (sizes[axis] < 1 || sizes[axis] > limit || before < 0 || before > limit || after < 0 || after > limit)
      fail(Fault::invalid, "it has blocks of {} with margins of {} and {}", sizes[axis], before, after);
  }
  if (rank == 3) blocks.image.insert(blocks.image.begin() + 1, 1);
  blocks.rows = rank == 3 ? 1 : sizes[0];
  blocks.columns = sizes.back();
  return blocks;
}

}  // namespace

void translate_space_to_batch(const Call& call) {
  const Blocks blocks = read_blocks(call, "list of pads");
  const Tensor input = call.tensor(call.input(0));
  Shape padded = input.shape;
  for (size_t axis = 0; axis < padded.size(); ++axis)
    padded[axis] += blocks.before[axis] + blocks.after[axis];
  const int64_t batch = padded.front(), channels = padded.back();
  const int64_t height = padded.size() == 3 ? 1 : padded[1], width = padded[padded.size() - 2];
  if (height % blocks.rows != 0 || width % blocks.columns != 0)
    fail(Fault::invalid, "{} has no blocks of {}x{}", to_text(padded), blocks.rows, blocks.columns);
  const int64_t rows = height / blocks.rows, columns = width / blocks.columns;
  const TensorId output =
      call.expect_output(blocks.with_rank({blocks.rows * blocks.columns * batch, rows, columns, channels}));

  const TensorId bordered = call.add_intermediate(output, padded);
  const int64_t zero_point = input.quantization.zero_point;
  const auto* zero = reinterpret_cast<const uint8_t*>(&zero_point);
  call.emit(Pad{blocks.before, {zero, zero + element_bytes(input.type)}}, {call.input(0)}, bordered);
  const TensorId parts =
      call.add_intermediate(output, {blocks.rows, blocks.columns, batch, rows, columns, channels});
  call.emit(Transpose{{2, 4, 0, 1, 3, 5}},
            {call.reshaped(bordered, {batch, rows, blocks.rows, columns, blocks.columns, channels})}, parts);
  call.emit(Reshape{}, {parts}, output);
}

void translate_batch_to_space(const Call& call) {
  const Blocks blocks = read_blocks(call, "list of crops");
  const int64_t count = blocks.rows * blocks.columns;
  if (blocks.image[0] % count != 0)
    fail(Fault::invalid, "a batch of {} has no blocks of {}", blocks.image[0], count);
  const int64_t batch = blocks.image[0] / count, rows = blocks.image[1], columns = blocks.image[2];
  const int64_t channels = blocks.image[3];
  const Shape whole = blocks.with_rank({batch, rows * blocks.rows, columns * blocks.columns, channels});
  Shape cropped = whole;
  for (size_t axis = 0; axis < whole.size(); ++axis)
    cropped[axis] -= blocks.before[axis] + blocks.after[axis];
  const TensorId output = call.expect_output(cropped);

  const TensorId woven =
      call.add_intermediate(output, {batch, rows, blocks.rows, columns, blocks.columns, channels});
  call.emit(Transpose{{2, 3, 0, 4, 1, 5}},
            {call.reshaped(call.input(0), {blocks.rows, blocks.columns, batch, rows, columns, channels})},
            woven);
  call.emit(Slice{blocks.before, std::vector<int64_t>(whole.size(), 1)}, {call.reshaped(woven, whole)},
            output);
}

}  // namespace snugc::tflite
