#include "import/tflite/npu_model.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/integers.h"
#include "import/tflite/file.h"
#include "import/tflite/tflite.h"

namespace snugc::tflite {
namespace {

using flatbuffers::Offset;
using schema::Builtin;

constexpr int64_t alignment_bytes = 16;
constexpr int64_t unplanned = -1;

schema::ElementType type_of(DType type) {
  using enum schema::ElementType;
  constexpr schema::ElementType types[] = {INT8, UINT8, INT16, INT32, INT64, FLOAT32, BOOL, UINT32, UINT64};
  return types[static_cast<int>(type)];
}

bool is_made(const Graph& graph, TensorId id) {
  return std::ranges::count(graph.inputs, id) > 0 || std::ranges::any_of(graph.nodes, [&](const Node& node) {
           return std::ranges::count(node.outputs, id) > 0;
         });
}

bool is_as_in_file(const File& file, const Graph& graph, TensorId id) {
  const Tensor &now = graph.tensors[id], stored = read_tensor(file, id);
  return is_made(graph, id) && now.type == stored.type && now.shape == stored.shape &&
         now.quantization.scales == stored.quantization.scales &&
         now.quantization.zero_point == stored.quantization.zero_point;
}

// The file's own, or one that the importer has worked out from shapes.
std::optional<Tensor> constant_of(const File& file, const Graph& graph, TensorId id) {
  if (file.written_at[id] != File::never)
    return graph.tensors[id].constant ? std::optional(graph.tensors[id]) : std::nullopt;
  const Tensor stored = read_tensor(file, id);
  return stored.constant && type_of(stored.type) == file.tensors[id]->type() ? std::optional(stored)
                                                                             : std::nullopt;
}

class Writer {
 public:
  Writer(const NpuModel& model, const SharedBytes& source) : model_(model), source_(source) {
    buffers_.push_back(schema::CreateBuffer(builder_));
  }

  std::string write() && {
    const int scratch = add_tensor({"scratch", DType::uint8, {model_.arena_bytes}}, 0);
    // A driver that has no fast memory to put in its place then finds room for it in the arena.
    const int fast = model_.fast_bytes > 0
                         ? add_tensor({"fast scratch", DType::uint8, {model_.fast_bytes}}, model_.arena_bytes)
                         : scratch;
    const int constants = add_bytes("constants", model_.constants);
    for (const NpuModel::Operation& operation : model_.operations) {
      using Kind = NpuModel::Operation::Kind;
      std::vector<int> inputs = indices_of(operation.inputs);
      const std::vector<int> outputs = indices_of(operation.outputs);
      if (operation.kind == Kind::copied) add_copy_of(operation.outputs.at(0), inputs);
      if (operation.kind == Kind::reshape) add_operation(Builtin::RESHAPE, inputs, outputs);
      if (operation.kind != Kind::npu) continue;
      inputs.insert(inputs.begin(), {add_bytes("commands", operation.payload), constants, scratch, fast});
      // The number 1 as a FlexBuffer says that the first input is a payload.
      add_operation(Builtin::CUSTOM, inputs, outputs, {"ethos-u", {1, 4, 1}});
    }
    return finish(indices_of(model_.graph.inputs), indices_of(model_.graph.outputs));
  }

 private:
  uint32_t add_buffer(const std::vector<uint8_t>& bytes) {
    builder_.ForceVectorAlignment(bytes.size(), 1, alignment_bytes);
    buffers_.push_back(schema::CreateBuffer(builder_, builder_.CreateVector(bytes)));
    return static_cast<uint32_t>(buffers_.size()) - 1;
  }

  int add_tensor(const Tensor& tensor, int64_t offset_bytes) {
    const Quantization& quantization = tensor.quantization;
    std::vector<int64_t> zero_points(quantization.scales.size());
    for (int64_t channel = 0; channel < std::ssize(zero_points); ++channel)
      zero_points[channel] = quantization.zero(channel);
    const std::vector<int32_t> shape(tensor.shape.begin(), tensor.shape.end());
    Offset<schema::Quantization> scales;
    if (!zero_points.empty())
      scales = schema::CreateQuantizationDirect(builder_, &quantization.scales, &zero_points, 0,
                                                quantization.axis);
    const uint32_t buffer = tensor.constant ? add_buffer(tensor.constant->all_bytes()) : 0;
    tensors_.push_back(schema::CreateTensorDirect(builder_, &shape, type_of(tensor.type), buffer,
                                                  tensor.name.c_str(), scales));
    plan_.push_back(static_cast<int32_t>(tensor.constant ? unplanned : offset_bytes));
    return static_cast<int>(tensors_.size()) - 1;
  }

  int add_bytes(const char* name, const std::vector<uint8_t>& bytes) {
    return add_tensor({name, DType::uint8, {std::ssize(bytes)}, {}, owned_constant(bytes)}, unplanned);
  }

  std::vector<int> indices_of(const std::vector<TensorId>& ids) {
    std::vector<int> indices;
    for (const TensorId id : ids) {
      if (!indices_.contains(id))
        indices_[id] = add_tensor(model_.graph.tensors[id], model_.offsets_bytes[id]);
      indices.push_back(indices_[id]);
    }
    return indices;
  }

  // Options hold nothing but numbers, so their bytes can be copied without knowing their fields.
  Offset<void> add_options(const void* options) {
    if (options == nullptr) return 0;
    const std::span<const uint8_t> file = source_.bytes;
    const auto part = [&](int64_t at, int64_t bytes) {
      if (at < 0 || bytes < 2 || at + bytes > std::ssize(file))
        fail(Fault::invalid, "the TFLite model is corrupt");
      return file.subspan(at, bytes);
    };
    const int64_t table = static_cast<const uint8_t*>(options) - file.data();
    const int64_t vtable = table - flatbuffers::ReadScalar<int32_t>(part(table, 4).data());
    const auto size_at = [&](int64_t at) {
      return std::max<int64_t>(flatbuffers::ReadScalar<uint16_t>(part(at, 2).data()), 4);
    };
    const std::span<const uint8_t> layout = part(vtable, size_at(vtable)),
                                   fields = part(table, size_at(vtable + 2));
    const auto start = static_cast<int32_t>(round_up(std::ssize(layout), 8) + table % 8 / 4 * 4);
    std::vector<uint8_t> bytes(round_up(start + std::ssize(fields), 8));
    std::ranges::copy(layout, bytes.begin());
    std::ranges::copy(fields, bytes.begin() + start);
    std::memcpy(&bytes[start], &start, sizeof start);
    builder_.Align(8);
    builder_.PushBytes(bytes.data(), bytes.size());
    return builder_.GetSize() - start;
  }

  void add_operation(Builtin code, const std::vector<int>& inputs, const std::vector<int>& outputs,
                     const Custom& custom = {}, schema::Options options_type = schema::Options::NONE,
                     Offset<void> options = 0) {
    const auto [opcode, is_new] =
        opcode_indices_.try_emplace({code, custom.name}, static_cast<uint32_t>(opcodes_.size()));
    if (is_new) {
      opcodes_.push_back(schema::CreateOpcodeDirect(
          builder_, static_cast<int8_t>(std::min(static_cast<int>(code), INT8_MAX)),
          code == Builtin::CUSTOM ? custom.name.c_str() : nullptr, code));
    }
    operations_.push_back(schema::CreateOperationDirect(builder_, opcode->second, &inputs, &outputs,
                                                        options_type, options,
                                                        code == Builtin::CUSTOM ? &custom.options : nullptr));
  }

  // `variables` stand for those of its inputs that are not constant.
  void add_copy_of(TensorId output, const std::vector<int>& variables) {
    const File file = read_structure(source_);
    const Operation& operation = file.operations.at(file.written_at[output]);
    std::vector<int> inputs;
    size_t next = 0;
    for (const TensorId id : operation.inputs) {
      const std::optional<Tensor> constant =
          id == omitted ? std::nullopt : constant_of(file, model_.imported, id);
      inputs.push_back(id == omitted ? -1
                       : constant    ? add_tensor(*constant, unplanned)
                                     : variables.at(next++));
    }
    Custom custom;
    const schema::Operation& table = *operation.table;
    if (const auto* name = file.model->opcodes()->Get(table.opcode())->custom_name())
      custom.name = name->str();
    if (const auto* bytes = table.custom_options()) custom.options.assign(bytes->begin(), bytes->end());
    add_operation(operation.code, inputs, indices_of({output}), custom, table.options_type(),
                  add_options(table.options()));
  }

  std::string finish(const std::vector<int>& inputs, const std::vector<int>& outputs) {
    plan_.insert(plan_.begin(), {0, 1, static_cast<int32_t>(plan_.size())});
    const std::vector metadata = {schema::CreateMetadataDirect(
        builder_, "OfflineMemoryAllocation", add_buffer(owned_constant(plan_).all_bytes()))};
    const std::vector subgraphs = {
        schema::CreateSubgraphDirect(builder_, &tensors_, &inputs, &outputs, &operations_)};
    schema::FinishModelBuffer(
        builder_, schema::CreateModelDirect(builder_, 3, &opcodes_, &subgraphs, &buffers_, &metadata));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

  const NpuModel& model_;
  const SharedBytes& source_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<schema::Buffer>> buffers_;
  std::vector<Offset<schema::Tensor>> tensors_;
  std::vector<Offset<schema::Operation>> operations_;
  std::vector<Offset<schema::Opcode>> opcodes_;
  std::map<std::pair<Builtin, std::string>, uint32_t> opcode_indices_;
  std::map<TensorId, int> indices_;
  std::vector<int32_t> plan_;
};

}  // namespace

std::optional<TensorId> leave_to_tflm(const SharedBytes& source, Graph& graph, NodeId node) {
  if (!is_model(source.bytes)) return std::nullopt;
  const File file = read_structure(source);
  if (file.model->subgraphs()->size() > 1) return std::nullopt;
  // One operation may have become several nodes, with tensors between them that the file lacks.
  const IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  TensorId output = graph.nodes[node].outputs.at(0);
  for (; index_of(output) >= file.tensors.size(); output = graph.nodes[node].outputs.at(0)) {
    if (readers[output].empty()) return std::nullopt;
    node = readers[output][0];
  }
  if (file.written_at[output] < 0 || file.written_at[output] == File::never) return std::nullopt;
  const Operation& operation = file.operations[file.written_at[output]];
  if (operation.outputs.size() != 1 || operation.code >= Builtin::STABLEHLO_LOGISTIC ||
      !is_as_in_file(file, graph, output))
    return std::nullopt;
  std::vector<TensorId> inputs;
  for (const TensorId id : operation.inputs) {
    if (id == omitted || constant_of(file, graph, id)) continue;
    if (!is_as_in_file(file, graph, id)) return std::nullopt;
    inputs.push_back(id);
  }
  if (inputs.empty()) return std::nullopt;
  graph.nodes[node].op = Custom{operation.type};
  graph.nodes[node].inputs = std::move(inputs);
  return output;
}

std::string to_file(const NpuModel& model, const SharedBytes& source) {
  if (std::max<int64_t>(std::ssize(model.constants) + std::ssize(source.bytes),
                        model.arena_bytes + model.fast_bytes) > INT32_MAX / 2)
    fail(Fault::unsupported, "the model or its arena would take 1 GiB or more");
  return Writer(model, source).write();
}

}  // namespace snugc::tflite
