// The interpreter's int8 softmax, step for step, in operations on int32 in scratch.
#include "kernels/ethos/parts.h"
#include "ops/elements.h"

namespace snugc::ethos {
namespace {

using Kind = Operation::Kind;

constexpr int64_t most_depth = 4095;  // whose exponentials add up within an int32
constexpr int64_t table_bytes = 1024;

// Each follows the table, in 16 bytes of its own.
enum class Number { sum_shift, output_shift, one, two, four, slope, intercept, unit };

std::vector<uint8_t> constants_of(const VectorLayer& layer) {
  const std::array<int32_t, 256> exponentials =
      softmax_exponentials(*layer.operation.graph, *layer.operation.node);
  std::vector<int32_t> words(exponentials.rbegin(), exponentials.rend());
  const int32_t output_shift = 43 - 8 * element_bytes(layer.operation.output().type);
  // The first estimate of a reciprocal is 48/17 - 32/17 x, in Q2.
  for (const int32_t number : {12, output_shift, 1, 2, 4, -1010580540, 1515870810, 1 << 29})
    words.insert(words.end(), {number, 0, 0, 0});
  return owned_constant(words).all_bytes();
}

class Writer {
 public:
  // Scratch has room for `most_vectors`.
  Writer(int64_t depth, int64_t most_vectors, DType output) : depth_(depth), output_(output) {
    for (Array* array : {&exponentials_, &shares_}) *array = allocate(most_vectors, depth);
    for (Array* array : {&zeros_, &half_, &estimate_, &first_, &second_}) *array = allocate(most_vectors, 1);
  }

  int64_t scratch_bytes() const { return scratch_bytes_; }

  std::vector<Operation> operations(Range vectors) && {
    vectors_ = vectors.size();
    write_exponentials(vectors.first);
    write(Kind::shift_right, shares_, exponentials_, number(Number::sum_shift)).rounds_twice = false;
    Operation& sum = write(Kind::reduce_sum, first_, shares_);
    sum.input_depth = depth_;
    sum.scale = Scale{};
    write_reciprocal();
    multiply(shares_, exponentials_, first_);
    write(Kind::subtract, second_, zeros_, number(Number::output_shift)).is_reversed = true;
    const int bytes = element_bytes(output_);
    Array result = {output_map(vectors.first * depth_ * bytes, depth_ * bytes, depth_ * bytes), depth_};
    result.map.element_bytes = bytes;
    result.map.zero_point = limits_of(output_).min;
    write(Kind::shift_right, result, shares_, second_).rounds_twice = false;
    return std::move(operations_);
  }

 private:
  struct Array {
    Map map;
    int64_t depth = 1;
  };

  Array allocate(int64_t vectors, int64_t depth) {
    const Array array = {{Map::Place::scratch, 0, scratch_bytes_, 4 * depth, 4 * depth, 4}, depth};
    scratch_bytes_ += round_up(vectors * 4 * depth, alignment_bytes);
    return array;
  }

  static Array number(Number which) {
    return {{Map::Place::constants, 0, table_bytes + static_cast<int64_t>(which) * alignment_bytes, 4, 4, 4}};
  }

  Operation& write(Kind kind, const Array& output, const Array& input,
                   const std::optional<Array>& second = {}) {
    Operation& op =
        operations_.emplace_back(Operation{kind, {vectors_, 1, output.depth}, input.map, output.map});
    if (second) {
      op.second = second->map;
      op.second_shape = {second->map.place == Map::Place::constants ? 1 : vectors_, 1, second->depth};
    }
    if (kind == Kind::add || kind == Kind::subtract || kind == Kind::multiply) op.scale = Scale{};
    return op;
  }

  // As high_product() does.
  void multiply(const Array& output, const Array& input, const Array& second) {
    write(Kind::multiply, output, input, second).scale = Scale{1U << 30, 31};
  }

  // The distance below the largest, from -255 to 0, is moved into the range of an int8 to index the table.
  void write_exponentials(int64_t first_vector) {
    const Array largest = {{Map::Place::scratch, 0, first_.map.offset_bytes, 1, 1}};
    write(Kind::max_pool, largest, {input_map(0, first_vector * depth_, depth_, 1)}).x.size =
        static_cast<int>(depth_);
    Operation& op =
        write(Kind::subtract, exponentials_, {input_map(0, first_vector * depth_, depth_, depth_)}, largest);
    op.output.zero_point = INT8_MAX;
    op.table_bytes = {0, table_bytes};
  }

  // From the sum in `first_` to the reciprocal of its mantissa there, by three Newton steps.
  void write_reciprocal() {
    write(Kind::leading_zeros, zeros_, first_);
    write(Kind::subtract, second_, zeros_, number(Number::one));
    write(Kind::shift_left, half_, first_, second_);
    multiply(first_, half_, number(Number::slope));
    write(Kind::add, estimate_, first_, number(Number::intercept));
    for (int step = 0; step < 3; ++step) {
      multiply(first_, half_, estimate_);
      write(Kind::subtract, second_, first_, number(Number::unit)).is_reversed = true;
      multiply(first_, estimate_, second_);
      write(Kind::multiply, second_, first_, number(Number::four));
      write(Kind::add, first_, estimate_, second_);
      std::swap(first_, estimate_);
    }
    write(Kind::multiply, first_, estimate_, number(Number::two));
  }

  int64_t depth_;
  DType output_;
  int64_t scratch_bytes_ = 0;
  int64_t vectors_ = 1;
  Array exponentials_, shares_, zeros_, half_, estimate_, first_, second_;
  std::vector<Operation> operations_;
};

}  // namespace

Answer answer_for(const VectorLayer& layer) {
  const auto* softmax = std::get_if<Softmax>(&layer.operation.node->op);
  if (softmax == nullptr || softmax->logarithm || layer.operation.input().type != DType::int8)
    return refusal();
  if (layer.depth > most_depth)
    return refusal(fmt::format("its vectors have more than {} values", with_commas(most_depth)));
  // Each batch of vectors takes 29 operations, and eight bytes of scratch for each value.
  const int64_t batch =
      std::clamp<int64_t>(std::clamp(layer.row_vectors, 128 / layer.depth, 1024 / layer.depth), 1,
                          element_count(layer.operation.input().shape) / layer.depth);
  const Writer writer(layer.depth, batch, layer.operation.output().type);
  const auto operations = [=, row_vectors = layer.row_vectors](Range rows) {
    std::vector<Operation> all;
    for (int64_t first = rows.first * row_vectors; first < rows.end * row_vectors; first += batch) {
      std::ranges::move(Writer(writer).operations({first, std::min(first + batch, rows.end * row_vectors)}),
                        std::back_inserter(all));
    }
    return all;
  };
  return {
      "softmax",
      {.operations = operations, .constants = constants_of(layer), .scratch_bytes = writer.scratch_bytes()}};
}

}  // namespace snugc::ethos
