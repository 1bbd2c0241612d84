#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "import/assembler.h"
#include "import/axes.h"
#include "import/tflite/file.h"
#include "import/tflite/variables.h"

namespace snugc::tflite {

// Moves tensors from the file to the graph, each when it is first needed.
class Loader {
 public:
  Loader(const File& file, Assembler& assembler, Variables& variables);

  Variables& variables() const { return variables_; }

  TensorId load(TensorId id);
  TensorId define(TensorId id, const Tensor& like);
  // The same, for a tensor that must have its value before the operation at `time` runs. For a variable
  // tensor, it returns the current value.
  TensorId load_to_read(TensorId id, int time);

 private:
  const File& file_;
  Assembler& assembler_;
  Variables& variables_;
  IdVector<TensorId, bool> loaded_;
};

// One operation of the file, as its translator sees it. Whatever is missing or out of range throws.
class Call {
 public:
  Call(const File& file, int index, Loader& loader, Assembler& assembler)
      : file_(file),
        operation_(file.operations[index]),
        index_(index),
        loader_(loader),
        assembler_(assembler) {}

  const File& file() const { return file_; }
  const Operation& operation() const { return operation_; }
  Variables& variables() const { return loader_.variables(); }
  Assembler& assembler() const { return assembler_; }

  schema::Builtin code() const { return operation_.code; }
  int input_count() const { return static_cast<int>(operation_.inputs.size()); }
  int output_count() const { return static_cast<int>(operation_.outputs.size()); }
  bool has_input(int index) const { return index < input_count() && operation_.inputs[index] != omitted; }

  // Options that are absent have their defaults.
  template <typename Options>
  const Options& options() const {
    alignas(4) static constexpr std::array<uint8_t, 8> no_fields{4, 0, 4, 0, 4, 0, 0, 0};
    const schema::Operation& table = *operation_.table;
    const bool present =
        table.options_type() == schema::OptionsTraits<Options>::enum_value && table.options();
    return *static_cast<const Options*>(present ? table.options() : &no_fields[4]);
  }

  TensorId input(int index) const;
  // As in the file, without loading the tensor.
  TensorId input_id(int index) const;
  // The bytes that an input was dequantised from, if it was; and otherwise the input.
  TensorId input_as_stored(int index) const;
  TensorId output(int index = 0) const;
  // An input that is made a constant if its value is known.
  TensorId parameter(int index) const;
  // Data, weights, and the bias if there is one.
  std::vector<TensorId> layer_inputs(int data_index, int weights_index, int bias_index) const;
  // A copy, since adding a tensor moves the others.
  Tensor tensor(TensorId id) const { return assembler_.tensor(id); }
  Shape shape(TensorId id) const { return assembler_.tensor(id).shape; }
  // The shape of an input whose value is not needed.
  Shape input_shape(int index) const;

  // The values of an int32 or int64 input that must be known while compiling. `role` is for messages.
  std::vector<int64_t> integers(int index, std::string_view role) const;
  std::vector<int64_t> integers(int index, std::string_view role, size_t count) const;
  // The same for one float.
  float real(int index, std::string_view role) const;

  // When a model's batch is free, the converter may lose track of other axes too, and store 1 for them.
  // This returns the output, with each axis that the file leaves free taken from `inferred`.
  TensorId infer_output(const Shape& inferred, int index = 0) const;
  // The same, and the other axes must agree.
  TensorId expect_output(const Shape& expected, int index = 0) const;

  // The output with this shape, whatever the file says of it.
  TensorId shape_output(Shape shape, int index = 0) const;

  void emit(Operator op, std::vector<TensorId> inputs, TensorId output) const;
  void emit_several(Operator op, std::vector<TensorId> inputs, std::vector<TensorId> outputs) const;
  TensorId add_tensor(Tensor added) const { return assembler_.add_tensor(std::move(added)); }
  void give_output_steps_of(TensorId id) const;
  // The output as a tensor like this one, even if the file gives it a type that only constants may have.
  TensorId define_like(const Tensor& like) const;
  // For a step on the way to `goal`: a new tensor like it, but of another shape.
  TensorId add_intermediate(TensorId goal, Shape shape) const;
  // Adds a node together with its output.
  TensorId compute(Operator op, std::vector<TensorId> inputs, DType type, Shape shape,
                   Quantization quantization = {}) const;
  // Another view of a tensor.
  TensorId reshaped(TensorId id, Shape shape) const;
  // Makes the output an int32 or int64 constant.
  void define_output(const std::vector<int64_t>& values) const;
  void define_output(int index, Tensor constant) const {
    assembler_.tensor(output(index)) = std::move(constant);
  }

 private:
  const File& file_;
  const Operation& operation_;
  int index_;
  Loader& loader_;
  Assembler& assembler_;
};

// The most values that integers() returns. Shapes and their like are far smaller.
constexpr int64_t max_integer_count = 1 << 16;

}  // namespace snugc::tflite
