#include "import/tflite/file.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "import/tflite/sparse.h"
#include "import/widen.h"

namespace snugc::tflite {
namespace {

template <typename T>
uint32_t size_of(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}

// Copies, because a file need not align its vectors.
template <typename T>
std::vector<T> values_of(const flatbuffers::Vector<T>* vector) {
  std::vector<T> values(size_of(vector));
  if (!values.empty()) std::memcpy(values.data(), vector->Data(), values.size() * sizeof(T));
  return values;
}

std::string text_of(const flatbuffers::String* text) { return text == nullptr ? "" : text->str(); }

template <typename T>
const T& item(const flatbuffers::Vector<flatbuffers::Offset<T>>* vector, uint32_t index,
              std::string_view kind) {
  if (index >= size_of(vector))
    fail(Fault::invalid, "the model refers to {} {}, but has {}", kind, index, size_of(vector));
  return *vector->Get(index);
}

// Tables may share a list, so a small file can stand for a vast graph.
void check_counts(const schema::Model& model) {
  constexpr int64_t name_bytes_per_entry = 64;
  int64_t operators = 0, entries = 0;
  const auto count_name = [&](const flatbuffers::String* name) {
    entries += name == nullptr ? 0 : name->size() / name_bytes_per_entry;
  };
  for (uint32_t index = 0; index < size_of(model.subgraphs()); ++index) {
    const schema::Subgraph& graph = *model.subgraphs()->Get(index);
    check_limit(operator_limit, operators += size_of(graph.operations()));
    check_limit(port_limit, int64_t{size_of(graph.inputs())} + size_of(graph.outputs()));
    for (uint32_t i = 0; i < size_of(graph.operations()); ++i) {
      const schema::Operation& operation = *graph.operations()->Get(i);
      entries += int64_t{size_of(operation.inputs())} + size_of(operation.outputs());
      if (operation.opcode() < size_of(model.opcodes()))
        count_name(model.opcodes()->Get(operation.opcode())->custom_name());
    }
    for (uint32_t i = 0; i < size_of(graph.tensors()); ++i) {
      const schema::Tensor& tensor = *graph.tensors()->Get(i);
      entries += int64_t{1} + size_of(tensor.shape());
      count_name(tensor.name());
      // A scale takes little room, and a large model has millions.
      if (tensor.quantization() != nullptr) entries += size_of(tensor.quantization()->scales()) / 16;
    }
    check_limit(entry_limit, entries);
  }
}

const schema::Model* verified_model(std::span<const uint8_t> bytes) {
  constexpr uint32_t most_nested_tables = 64;
  // A file may go on past the limit of a FlatBuffer, with buffers that are found by offset.
  flatbuffers::Verifier verifier(bytes.data(),
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
                                 most_nested_tables, 4 * entry_limit.most);
  if (!schema::VerifyModelBuffer(verifier))
    fail(Fault::invalid, "the TFLite model is truncated or corrupt ({} bytes)",
         with_commas(std::ssize(bytes)));
  const schema::Model* model = schema::GetModel(bytes.data());
  if (model->version() != 3) fail(Fault::invalid, "the TFLite format is version {}, not 3", model->version());
  for (uint32_t i = 0; i < size_of(model->metadata()); ++i) {
    if (text_of(model->metadata()->Get(i)->name()) == "COMPRESSION_METADATA")
      fail(Fault::unsupported, "the model's constants are compressed");
  }
  check_counts(*model);
  return model;
}

std::vector<TensorId> read_ids(const File& file, const flatbuffers::Vector<int32_t>* indices, bool may_omit) {
  std::vector<TensorId> ids;
  for (const int32_t index : values_of(indices)) {
    if (index < (may_omit ? -1 : 0) || index >= file.tensors.size())
      fail(Fault::invalid, "the model refers to tensor {}, but has {}", index, file.tensors.size());
    ids.push_back(TensorId{index});
  }
  return ids;
}

schema::Builtin code_of(const schema::Opcode& opcode) {
  return std::max(opcode.code(), schema::Builtin{opcode.small_code()});
}

bool has_variables(const schema::Model& model) {
  using enum schema::Builtin;
  for (uint32_t index = 0; index < size_of(model.opcodes()); ++index) {
    const schema::Builtin code = code_of(*model.opcodes()->Get(index));
    if (code == VAR_HANDLE || code == UNIDIRECTIONAL_SEQUENCE_LSTM || code == SVDF) return true;
  }
  return false;
}

Operation read_operation(const File& file, const schema::Operation& table) {
  const schema::Opcode& opcode = item(file.model->opcodes(), table.opcode(), "operator code");
  const schema::Builtin code = code_of(opcode);
  std::string type = schema::EnumNameBuiltin(code);
  if (type.empty()) type = fmt::format("builtin {}", static_cast<int>(code));
  if (code == schema::Builtin::CUSTOM)
    type = fmt::format("custom '{}'", printable(text_of(opcode.custom_name())));
  return {code,
          type,
          read_ids(file, table.inputs(), true),
          read_ids(file, table.outputs(), false),
          &table,
          code == schema::Builtin::CUSTOM ? text_of(opcode.custom_name()) : ""};
}

std::span<const uint8_t> read_data(const File& file, TensorId id) {
  const uint32_t index = file.tensors[id]->buffer();
  if (index == 0 && size_of(file.model->buffers()) == 0) return {};
  const schema::Buffer& buffer = item(file.model->buffers(), index, "buffer");
  if (buffer.offset() <= 1) {
    if (buffer.data() == nullptr) return {};
    return {buffer.data()->Data(), buffer.data()->size()};
  }
  const std::span<const uint8_t> bytes = file.bytes.bytes;
  if (buffer.offset() > bytes.size() || buffer.size() > bytes.size() - buffer.offset())
    fail(Fault::invalid, "the TFLite model is truncated: buffer {} ends after the file does", index);
  return bytes.subspan(buffer.offset(), buffer.size());
}

void record_writes(File& file, const std::vector<TensorId>& ids, int time) {
  for (const TensorId id : ids) {
    if (std::exchange(file.written_at[id], time) != File::never)
      fail(Fault::invalid, "tensor '{}' is written twice", printable(read_name(file, id)));
    if (!read_data(file, id).empty())
      fail(Fault::invalid, "tensor '{}' is both a constant and written", printable(read_name(file, id)));
  }
}

[[noreturn]] void refuse(const Tensor& tensor, std::string_view what) {
  fail(Fault::unsupported, "tensor '{}' {}", printable(tensor.name), what);
}

DType read_type(const Tensor& tensor, schema::ElementType type, bool is_constant) {
  if (is_constant && type == schema::ElementType::FLOAT16) return DType::float32;
  if (is_constant && type == schema::ElementType::INT4) return DType::int8;
  switch (type) {
    case schema::ElementType::INT8: return DType::int8;
    case schema::ElementType::UINT8: return DType::uint8;
    case schema::ElementType::INT16: return DType::int16;
    case schema::ElementType::INT32: return DType::int32;
    case schema::ElementType::INT64: return DType::int64;
    case schema::ElementType::UINT32: return DType::uint32;
    case schema::ElementType::UINT64: return DType::uint64;
    case schema::ElementType::COMPLEX64:
    case schema::ElementType::FLOAT32: return DType::float32;
    case schema::ElementType::BOOL: return DType::boolean;
    default: break;
  }
  const std::string name = schema::EnumNameElementType(type);
  refuse(tensor, "has the type " + (name.empty() ? std::to_string(static_cast<int>(type)) : name));
}

// Of a list, that of its items.
schema::ElementType element_type(const schema::Tensor& table) {
  if (table.type() != schema::ElementType::VARIANT) return table.type();
  return size_of(table.list_items()) > 0 ? table.list_items()->Get(0)->type() : schema::ElementType::FLOAT32;
}

// Data of the wrong length stays so, for check_tensor() to report.
Constant widened(const Constant& stored, schema::ElementType type, const Shape& shape) {
  if (type == schema::ElementType::FLOAT16) return float16_as_float32(stored);
  if (type != schema::ElementType::INT4) return stored;
  const bool is_odd = std::ranges::all_of(shape, [](int64_t extent) { return extent % 2 != 0; });
  return four_bits_as_bytes(stored, 2 * stored.size_bytes() - (is_odd ? 1 : 0), true);
}

Quantization read_quantization(const Tensor& tensor, const schema::Quantization* table, bool is_constant) {
  if (table == nullptr || tensor.type == DType::boolean) return {};
  // The scales of a bias follow from those of its layer, and real files get their axis wrong. QUANTIZE alone
  // heeds that of an int32.
  const bool is_wide_result = tensor.type == DType::int32 && !is_constant && size_of(table->scales()) == 1 &&
                              values_of(table->scales())[0] > 0;
  if (element_bytes(tensor.type) > 2 && !is_wide_result) return {};
  if (table->custom_scheme() != 0) refuse(tensor, "has a custom kind of quantisation");
  Quantization quantization{values_of(table->scales())};
  if (quantization.scales.size() > 1) quantization.axis = table->axis();
  const std::vector<int64_t> zero_points = values_of(table->zero_points());
  if (quantization.scales.empty() || zero_points.empty()) return quantization;
  if (std::ranges::count(zero_points, zero_points[0]) != std::ssize(zero_points))
    refuse(tensor, "has a different zero point for each channel");
  if (!std::in_range<int32_t>(zero_points[0]))
    fail(Fault::invalid, "tensor '{}' has the zero point {}", printable(tensor.name), zero_points[0]);
  quantization.zero_point = static_cast<int32_t>(zero_points[0]);
  return quantization;
}

}  // namespace

File read_structure(const SharedBytes& bytes) {
  const schema::Model* model = verified_model(bytes.bytes);
  if (size_of(model->subgraphs()) == 0) fail(Fault::invalid, "the model has no graph");
  return read_subgraph({bytes, model, 0, has_variables(*model)}, 0);
}

File read_subgraph(const File& sibling, int index) {
  File file{sibling.bytes, sibling.model, index, sibling.has_variables};
  const schema::Subgraph& graph = item(file.model->subgraphs(), index, "subgraph");
  for (uint32_t i = 0; i < size_of(graph.tensors()); ++i) {
    file.tensors.add(graph.tensors()->Get(i));
    file.written_at.add(File::never);
  }
  file.inputs = read_ids(file, graph.inputs(), false);
  file.outputs = read_ids(file, graph.outputs(), false);
  record_writes(file, file.inputs, -1);
  for (uint32_t i = 0; i < size_of(graph.operations()); ++i) {
    file.operations.push_back(read_operation(file, *graph.operations()->Get(i)));
    record_writes(file, file.operations.back().outputs, static_cast<int>(i));
  }
  return file;
}

bool holds_state(const File& file, TensorId id) {
  return id != omitted && file.tensors[id]->is_variable() && file.written_at[id] == File::never;
}

bool is_list(const File& file, TensorId id) {
  return id != omitted && file.tensors[id]->type() == schema::ElementType::VARIANT;
}

bool is_complex(const File& file, TensorId id) {
  return id != omitted && file.tensors[id]->type() == schema::ElementType::COMPLEX64;
}

const Operation* writer_of(const File& file, TensorId id) {
  const int time = id == omitted ? File::never : file.written_at[id];
  return time < 0 || time == File::never ? nullptr : &file.operations[time];
}

std::string read_name(const File& file, TensorId id) { return text_of(file.tensors[id]->name()); }

Shape read_shape(const File& file, TensorId id) { return read_integers(file.tensors[id]->shape()); }

std::vector<int64_t> read_integers(const flatbuffers::Vector<int32_t>* vector) {
  const std::vector<int32_t> values = values_of(vector);
  return {values.begin(), values.end()};
}

Tensor read_tensor(const File& file, TensorId id) {
  const schema::Tensor& table = *file.tensors[id];
  Tensor tensor{.name = read_name(file, id), .shape = read_shape(file, id)};
  tensor.type = read_type(tensor, element_type(table), !read_data(file, id).empty());
  if (is_complex(file, id)) tensor.shape.push_back(2);
  if (table.external_buffer() != 0) refuse(tensor, "has its data in another file");
  tensor.quantization = read_quantization(tensor, table.quantization(), !read_data(file, id).empty());
  if (const std::span<const uint8_t> data = read_data(file, id);
      (!data.empty() || table.sparsity() != nullptr) && !table.is_variable()) {
    const bool is_sparse = table.sparsity() != nullptr;
    tensor.constant =
        widened(view_constant({data, file.bytes.owner}), table.type(), is_sparse ? Shape{0} : tensor.shape);
    if (is_sparse) tensor.constant = densified(tensor, *table.sparsity(), *tensor.constant);
    // Converters give a constant of zeros the scale 0. The least float makes the same multiplier, 0.
    std::ranges::replace(tensor.quantization.scales, 0.0F, std::numeric_limits<float>::denorm_min());
  }
  return tensor;
}

}  // namespace snugc::tflite
