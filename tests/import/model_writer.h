#pragma once

#include <tflite_schema_generated.h>

#include <string>
#include <vector>

#include "graph/constant.h"

namespace snugc {

// Writes TFLite models, sound or not. Tensors and operations can be changed until bytes() is called.
class ModelWriter {
 public:
  using Builtin = tflite::schema::Builtin;
  using Type = tflite::schema::ElementType;

  struct TensorEntry {
    std::vector<int32_t> shape;
    Type type = Type::INT8;
    std::vector<uint8_t> data;
    std::string name;
    std::vector<float> scales{0.5F};
    std::vector<int64_t> zero_points{0};
    std::vector<int32_t> free_shape;
    bool is_sparse = false;
    // Where the data is, for a buffer outside the FlatBuffer.
    uint64_t data_offset = 0;
  };

  struct OperationEntry {
    Builtin code;
    std::vector<int32_t> inputs;
    std::vector<int32_t> outputs;
    std::string custom_name;
    tflite::schema::Options options_type = tflite::schema::Options::NONE;
    flatbuffers::Offset<void> options;
  };

  int tensor(TensorEntry entry);
  int input(TensorEntry entry);
  int integers(const std::vector<int32_t>& values);
  // Returns the output.
  int apply(Builtin code, std::vector<int32_t> operands, TensorEntry output);

  // For the last operation: options(CreateSoftmaxOptions(writer.builder, 1)).
  template <typename Table>
  void options(flatbuffers::Offset<Table> table) {
    operations.back().options_type = tflite::schema::OptionsTraits<Table>::enum_value;
    operations.back().options = table.Union();
  }

  // Can be called once.
  std::vector<uint8_t> bytes(const std::vector<int32_t>& outputs);

  flatbuffers::FlatBufferBuilder builder;
  std::vector<TensorEntry> tensors;
  std::vector<OperationEntry> operations;
  std::vector<int32_t> inputs;
};

}  // namespace snugc
