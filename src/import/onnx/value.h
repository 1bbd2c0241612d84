// ONNX values, and the graph that they are built into.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "import/assembler.h"
#include "import/onnx/layout.h"

namespace snugc::onnx {

class Builder;

// A tensor, and the steps that would make of it what the model means. They become nodes only when something
// needs the result, and then the integers are moved before they are dequantised.
struct Value {
  Builder* builder = nullptr;  // null for the result of a refused node
  DType type = DType::float32;
  Shape shape;
  TensorId tensor{};  // none if the value is empty
  Layout layout;
  std::optional<Quantization> pending;  // dequantises `tensor`, whose axis it names
  bool has_four_bits = false;           // of the byte that holds each element

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return element_count(shape); }
  bool empty() const { return size() == 0; }
  bool is_constant() const;
};

using Values = std::vector<Value>;

// For each axis of a tensor, the axis of a value that it holds, or `filler` for one more axis of extent 1.
using Frame = std::vector<int>;
constexpr int filler = -1;

// Every translator adds its nodes through one of these. What is computed from constants becomes a constant.
class Builder {
 public:
  Assembler& assembler() { return assembler_; }
  // A copy, since adding a tensor moves the others.
  Tensor tensor(TensorId id) { return assembler_.tensor(id); }
  // What new nodes and tensors are called.
  void set_names(std::string node, std::string tensor);

  Value value_of(TensorId id);
  // Adds a tensor that no node makes, unless it is empty.
  Value add(Tensor tensor);
  Value add_input(Tensor tensor, bool of_model = false);
  const std::vector<TensorId>& inputs() const { return inputs_; }

  std::vector<TensorId> emit(Operator op, std::vector<TensorId> inputs, std::vector<Tensor> outputs);
  TensorId emit(Operator op, std::vector<TensorId> inputs, Tensor output);
  // A reshape, transpose or conversion, which is made once however often it is asked for.
  TensorId derive(const Operator& op, TensorId source, Tensor output);
  // The same stored values, with another quantisation.
  TensorId relabel(TensorId source, const Quantization& quantization);
  // Lets a model's input tell callers how to quantise it, if nothing has read it as something else.
  void label_input(TensorId id, const Quantization& quantization);

  // Makes the quantised parts integer, and drops what is unused.
  Graph finish(const Values& outputs, const std::vector<std::string>& names) &&;

 private:
  struct Derivation {
    std::vector<int> order;  // of a transpose
    TensorId result;
  };

  Assembler assembler_;
  std::string node_name_;
  std::string tensor_name_;
  std::vector<TensorId> inputs_;
  std::vector<TensorId> unread_inputs_;
  std::multimap<TensorId, Derivation> derivations_;
};

// Throws unless a value could have this shape. No product of its extents then overflows.
void check_shape(const Shape& shape);

// These two add no nodes, except for an order that cuts across the stored one.
Value reshaped(Value value, Shape shape);
Value transposed(Value value, const std::vector<int>& order);

// A tensor with the value's own shape, order and type.
TensorId tensor_of(const Value& value);
// The value with only its dequantisation done.
Value dequantized(Value value);

Frame plain_frame(int rank);
// Channels-last, for [batch, channel, ...] of rank 3 or 4. A signal is an image one row high.
inline Frame image_frame(int rank) { return rank == 3 ? Frame{0, filler, 2, 1} : Frame{0, 2, 3, 1}; }
// The frame that is nearest to how the value is stored.
Frame frame_of(const Value& value);
// The index in `frame` of the value's `axis`.
int position_in(const Frame& frame, int axis);

// One item for each axis of the frame.
template <typename T>
std::vector<T> in_frame(const std::vector<T>& items, const Frame& frame, int for_filler = 1) {
  std::vector<T> placed;
  for (const int axis : frame) placed.push_back(axis == filler ? T(for_filler) : items[axis]);
  return placed;
}

// The value as one whose axes are those of the frame, and the way back.
Value into_frame(const Value& value, const Frame& frame);
Value out_of_frame(const Value& value, const Frame& frame);

}  // namespace snugc::onnx
