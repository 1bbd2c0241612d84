#include "import/tflite/arena.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "ops/ops.h"

namespace snugc::tflite {
namespace {

constexpr int64_t int_bytes = 4;
constexpr int64_t pointer_bytes = 8;  // at most
constexpr int most_depth = 16;

// What each of TFLM's reference kernels asks for.
std::vector<int64_t> scratch_requests(const File& file, const Operation& operation) {
  using enum schema::Builtin;
  using schema::ElementType;
  const auto input = [&](size_t index) {
    if (index >= operation.inputs.size() || operation.inputs[index] == omitted)
      fail(Fault::invalid, "an operator {} lacks its input {}", operation.type, index);
    return operation.inputs[index];
  };
  const auto type = [&](size_t index) { return file.tensors[input(index)]->type(); };
  const auto shape = [&](size_t index) {
    const Tensor tensor = read_tensor(file, input(index));
    check_tensor(tensor);
    return tensor.shape;
  };
  const auto rows = [&](size_t index) { return shape(index).empty() ? 1 : shape(index)[0]; };
  const int64_t outputs =
      operation.outputs.empty() ? 0 : element_count(read_shape(file, operation.outputs[0]));
  switch (operation.code) {
    case CONV_2D:
    case DEPTHWISE_CONV_2D:
    case FULLY_CONNECTED: return {type(1) == ElementType::INT4 ? element_count(shape(1)) : 0};
    case TRANSPOSE_CONV: {
      const bool has_narrow_bias =
          operation.inputs.size() > 3 && operation.inputs[3] != omitted && type(3) == ElementType::INT16;
      return {has_narrow_bias ? 8 * element_count(shape(3)) : 0,
              outputs * (type(2) == ElementType::INT8    ? 4
                         : type(2) == ElementType::INT16 ? 8
                                                         : 0)};
    }
    case MEAN:
    case SUM:
      return {type(0) == ElementType::FLOAT32 ? 0 : int_bytes * outputs, int_bytes * std::ssize(shape(0)),
              int_bytes * element_count(shape(1))};
    case REDUCE_MAX:
    case REDUCE_MIN:
    case REDUCE_ALL: return {int_bytes * std::ssize(shape(0)), int_bytes * element_count(shape(1))};
    case MIRROR_PAD: return {int_bytes * std::ssize(shape(0)), int_bytes * std::ssize(shape(0))};
    case ADD_N: return {pointer_bytes * std::ssize(operation.inputs)};
    case SVDF:
      return {int_bytes * rows(0) * rows(1), type(0) == ElementType::FLOAT32 ? 0 : int_bytes * outputs};
    case UNIDIRECTIONAL_SEQUENCE_LSTM: {
      constexpr size_t cell_state = 19, buffers = 4;
      return std::vector(buffers, read_tensor(file, input(cell_state)).size_bytes());
    }
    case CUSTOM: {
      // One frame, filled up to the length of the transform. Its spectrum has two values more.
      if (operation.custom_name != "SignalRfft" || outputs <= 2) return {};
      const Tensor spectra = read_tensor(file, operation.outputs[0]);
      return {(spectra.shape.back() - 2) * element_bytes(spectra.type)};
    }
    default: return {};
  }
}

std::vector<int> called_subgraphs(const Operation& operation) {
  const schema::Operation& table = *operation.table;
  if (const auto* branch = table.options_as<schema::IfOptions>())
    return {branch->then_branch(), branch->else_branch()};
  if (const auto* loop = table.options_as<schema::WhileOptions>()) return {loop->condition(), loop->body()};
  if (const auto* once = table.options_as<schema::CallOnceOptions>()) return {once->initializer()};
  return {};
}

class Tracer {
 public:
  void trace(const File& file, int depth) {
    if (depth > most_depth) fail(Fault::unsupported, "subgraphs are called more than {} deep", most_depth);
    int first = 0;
    for (int index = 0; index < file.index; ++index) {
      const auto* tensors = file.model->subgraphs()->Get(index)->tensors();
      first += tensors == nullptr ? 0 : static_cast<int>(tensors->size());
    }
    const auto keep = [&](const std::vector<TensorId>& ids) {
      for (const TensorId id : ids) {
        if (const auto use = tensors_.find(first + index_of(id)); id != omitted && use != tensors_.end())
          use->second.times = hull(use->second.times, {time_, time_ + 1});
      }
    };
    const auto add = [&](const std::vector<TensorId>& ids) {
      for (const TensorId id : ids) {
        if (!file.tensors[id]->is_variable())
          tensors_.try_emplace(first + index_of(id), ArenaUse{first + index_of(id), bytes_of(file, id)});
      }
      keep(ids);
    };
    add(file.inputs);
    for (size_t index = 0; index < file.operations.size(); ++index) {
      const Operation& operation = file.operations[index];
      const int64_t start = ++time_;
      check_limit(operator_limit, time_);
      add(operation.outputs);
      for (const int callee : called_subgraphs(operation)) {
        ++time_;
        trace(read_subgraph(file, callee), depth + 1);
      }
      keep(operation.inputs);
      keep(operation.outputs);
      if (operation.code == schema::Builtin::RESHAPE && !operation.inputs.empty() &&
          operation.outputs.size() == 1)
        reshaped_[first + index_of(operation.outputs[0])] =
            operation.inputs[0] == omitted ? -1 : first + index_of(operation.inputs[0]);
      int number = 0;
      for (const int64_t bytes : scratch_requests(file, operation)) {
        ArenaUse& use = scratch_[{file.index, index, number++}];
        use = {.bytes = bytes, .times = hull(use.times, {start, time_ + 1})};
      }
    }
    keep(file.outputs);
  }

  std::vector<ArenaUse> uses() const {
    std::vector<ArenaUse> uses;
    std::map<int, int> places;
    for (const auto& [tensor, use] : tensors_) {
      if (use.bytes == 0) continue;
      places[tensor] = static_cast<int>(uses.size());
      uses.push_back(use);
    }
    for (const auto& [output, input] : reshaped_) {
      if (places.contains(output) && places.contains(input)) uses[places[output]].reshapes = places[input];
    }
    for (const auto& [request, use] : scratch_) {
      if (use.bytes > 0) uses.push_back(use);
    }
    return uses;
  }

 private:
  static int64_t bytes_of(const File& file, TensorId id) {
    if (file.tensors[id]->type() == schema::ElementType::RESOURCE) return 0;
    const Tensor tensor = read_tensor(file, id);
    if (std::ranges::count(tensor.shape, 0) > 0) return 0;
    check_tensor(tensor);
    return tensor.size_bytes();
  }

  int64_t time_ = 0;
  std::map<int, ArenaUse> tensors_;
  std::map<int, int> reshaped_;
  std::map<std::tuple<int, size_t, int>, ArenaUse> scratch_;
};

}  // namespace

std::vector<ArenaUse> trace_arena(const File& first) {
  Tracer tracer;
  tracer.trace(first, 0);
  return tracer.uses();
}

}  // namespace snugc::tflite
