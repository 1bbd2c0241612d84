#include "model_writer.h"

namespace snugc {

namespace schema = tflite::schema;

int ModelWriter::tensor(TensorEntry entry) {
  tensors.push_back(std::move(entry));
  return static_cast<int>(tensors.size()) - 1;
}

int ModelWriter::input(TensorEntry entry) { return inputs.emplace_back(tensor(std::move(entry))); }

int ModelWriter::integers(const std::vector<int32_t>& values) {
  return tensor(
      {{static_cast<int32_t>(values.size())}, Type::INT32, owned_constant(values).elements<uint8_t>()});
}

int ModelWriter::apply(Builtin code, std::vector<int32_t> operands, TensorEntry output) {
  const int index = tensor(std::move(output));
  operations.push_back({code, std::move(operands), {index}});
  return index;
}

std::vector<uint8_t> ModelWriter::bytes(const std::vector<int32_t>& outputs) {
  std::vector buffers{schema::CreateBuffer(builder)};
  std::vector<flatbuffers::Offset<schema::Tensor>> tensor_tables;
  for (const TensorEntry& entry : tensors) {
    const auto buffer = static_cast<uint32_t>(entry.data.empty() ? 0 : buffers.size());
    if (buffer != 0) {
      buffers.push_back(entry.data_offset == 0
                            ? schema::CreateBufferDirect(builder, &entry.data)
                            : schema::CreateBuffer(builder, 0, entry.data_offset, entry.data.size()));
    }
    const auto quantization = schema::CreateQuantizationDirect(builder, &entry.scales, &entry.zero_points);
    const auto sparsity = entry.is_sparse ? schema::CreateSparsity(builder) : 0;
    tensor_tables.push_back(schema::CreateTensorDirect(builder, &entry.shape, entry.type, buffer,
                                                       entry.name.c_str(), quantization, false, sparsity,
                                                       &entry.free_shape));
  }

  std::vector<flatbuffers::Offset<schema::Opcode>> opcodes;
  std::vector<flatbuffers::Offset<schema::Operation>> operation_tables;
  for (const OperationEntry& entry : operations) {
    operation_tables.push_back(schema::CreateOperationDirect(
        builder, opcodes.size(), &entry.inputs, &entry.outputs, entry.options_type, entry.options));
    opcodes.push_back(schema::CreateOpcodeDirect(builder, 0, entry.custom_name.c_str(), entry.code));
  }

  const std::vector graphs{
      schema::CreateSubgraphDirect(builder, &tensor_tables, &inputs, &outputs, &operation_tables)};
  schema::FinishModelBuffer(builder, schema::CreateModelDirect(builder, 3, &opcodes, &graphs, &buffers));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

}  // namespace snugc
