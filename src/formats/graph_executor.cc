#include "formats/graph_executor.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/c_names.h"
#include "base/error.h"
#include "base/text.h"
#include "emit/byte_order.h"
#include "formats/packed_functions.h"
#include "ops/ops.h"

namespace snugc {
namespace {

using Json = nlohmann::ordered_json;

// TVM's C runtime has 120 bytes for a node's name. This leaves room to tell equal ones apart.
constexpr size_t most_name_bytes = 100;

template <typename T>
void put(std::ostream& out, T value) {
  out.write(reinterpret_cast<const char*>(&value), sizeof value);
}

class GraphWriter {
 public:
  GraphWriter(const Module& module, std::string name) : module_(module), name_(std::move(name)) {}

  GraphFiles finish() && {
    const Program& program = module_.program;
    const std::vector<std::string> identifiers = port_identifiers(module_, program.inputs, "input");
    for (size_t index = 0; index < program.inputs.size(); ++index) {
      const std::string& own = module_.graph.tensors[program.inputs[index].tensor].name;
      // TVM's readers of JSON know few escapes.
      const bool is_plain = !own.empty() && std::ranges::all_of(own, [](char c) {
        return c >= ' ' && c <= '~' && c != '"' && c != '\\';
      });
      entries_[program.inputs[index].value] =
          add_argument((is_plain ? own : identifiers[index]).substr(0, most_name_bytes));
      add_value(program.inputs[index].value);
      bind_last_tensor();
    }
    std::vector<PackedFunction> functions;
    functions.reserve(module_.plan.cascades.size());
    for (const Cascade& cascade : module_.plan.cascades) functions.push_back(add_operator(cascade));
    Json heads = Json::array();
    for (const Port& port : program.outputs) heads.push_back(entries_.at(port.value));
    // The C runtime has room for as many storages as there are nodes.
    while (nodes_.size() < files_.storages.size())
      add_node({{"op", "null"}, {"name", fmt::format("unused{}", nodes_.size())}, {"inputs", Json::array()}});
    row_starts_.push_back(shapes_.size());

    const Json attributes = {{"dltype", Json::array({"list_str", types_})},
                             {"shape", Json::array({"list_shape", shapes_})},
                             {"storage_id", Json::array({"list_int", storage_ids_})}};
    files_.json = Json{{"nodes", nodes_},
                       {"arg_nodes", arguments_},
                       {"heads", heads},
                       {"attrs", attributes},
                       {"node_row_ptr", row_starts_}}
                      .dump(1) +
                  "\n";
    files_.write_params = [parameters = std::move(parameters_)](std::ostream& out) {
      write_params(out, parameters);
    };
    files_.code = packed_code(module_, "tvmgen_" + name_, functions);
    return std::move(files_);
  }

 private:
  Json add_node(Json node) {
    row_starts_.push_back(shapes_.size());
    nodes_.push_back(std::move(node));
    return Json::array({nodes_.size() - 1, 0, 0});
  }

  Json add_argument(const std::string& stem) {
    const std::string name = argument_names_.take(stem);
    arguments_.push_back(nodes_.size());
    return add_node({{"op", "null"}, {"name", name}, {"inputs", Json::array()}});
  }

  // The plan gives a storage as an offset in a memory.
  void add_tensor(const Tensor& tensor, MemoryId memory, int64_t offset_bytes) {
    const auto [entry, is_new] = storage_numbers_.try_emplace({memory, offset_bytes}, files_.storages.size());
    GraphStorage& storage = is_new ? files_.storages.emplace_back() : files_.storages[entry->second];
    storage.bytes = std::max(storage.bytes, tensor.size_bytes());
    storage_ids_.push_back(entry->second);
    shapes_.push_back(tensor.shape.empty() ? Shape{1} : tensor.shape);  // the C runtime misreads []
    types_.emplace_back(name_of(tensor.type));
  }

  void add_bytes(int64_t bytes, MemoryId memory, int64_t offset_bytes) {
    add_tensor({.type = DType::uint8, .shape = {bytes}}, memory, offset_bytes);
  }

  void add_value(ValueId id) {
    const Program& program = module_.program;
    std::optional<TensorId> tensor = program.values[id].tensor;
    for (const std::vector<Port>* ports : {&program.inputs, &program.outputs}) {
      if (const auto port = std::ranges::find(*ports, id, &Port::value); port != ports->end())
        tensor = port->tensor;
    }
    const Storage& storage = module_.plan.storage[id].value();
    if (!tensor)
      return add_bytes(program.values[id].size_bytes(), storage.memory, storage.band_offsets_bytes.at(0));
    add_tensor(module_.graph.tensors[*tensor], storage.memory, storage.band_offsets_bytes.at(0));
  }

  void bind_last_tensor() { files_.storages[storage_ids_.back()].binding = nodes_.back()["name"]; }

  Json parameter(const Constant& bytes, int64_t offset_bytes) {
    if (const auto known = parameter_entries_.find(offset_bytes); known != parameter_entries_.end())
      return known->second;
    Json entry = parameter_entries_[offset_bytes] = add_argument(fmt::format("p{}", parameters_.size()));
    parameters_.push_back({nodes_.back()["name"], as_stored(module_, bytes)});
    add_bytes(bytes.size_bytes(), constant_memory, offset_bytes);
    bind_last_tensor();
    return entry;
  }

  PackedFunction add_operator(const Cascade& cascade) {
    const Program& program = module_.program;
    invariant(cascade.tasks.size() == 1, "the graph executor's plan has no cascades");
    const Task& task = program.tasks[cascade.tasks[0]];
    const Kernel& kernel = *kernel_of(program, module_.plan, cascade.tasks[0]);
    const Binding& binding = module_.plan.bindings[cascade.tasks[0]].value();
    Json inputs = Json::array();
    for (const Operand& input : task.inputs) {
      const std::optional<Constant>& constant = program.values[input.value].constant;
      inputs.push_back(
          constant ? parameter(*constant, module_.plan.storage[input.value].value().band_offsets_bytes.at(0))
                   : entries_.at(input.value));
    }
    if (!kernel.weights.empty()) inputs.push_back(parameter(kernel.weights, binding.weights_offset_bytes));

    const std::string type =
        task.nodes.empty() ? "copy"
                           : sanitized(type_name(module_.graph, module_.graph.nodes[task.nodes.back()]));
    const std::string function =
        fmt::format("tvmgen_{}_fused_{}_{}", name_, type.substr(0, 32), files_.functions.size());
    const int outputs = 1 + (kernel.scratch_bytes > 0 ? 1 : 0) + (task.state_bytes > 0 ? 1 : 0);
    const Json attributes = {{"func_name", function},
                             {"flatten_data", "0"},
                             {"num_inputs", std::to_string(inputs.size())},
                             {"num_outputs", std::to_string(outputs)}};
    entries_[task.output] =
        add_node({{"op", "tvm_op"}, {"name", function}, {"attrs", attributes}, {"inputs", inputs}});
    add_value(task.output);
    if (kernel.scratch_bytes > 0)
      add_bytes(kernel.scratch_bytes, arena_memory, cascade.steps.at(0).scratch_offset_bytes);
    if (task.state_bytes > 0) add_bytes(task.state_bytes, arena_memory, binding.state_offset_bytes);
    files_.functions.push_back({function, kernel.scratch_bytes + task.state_bytes});
    return {function, &cascade};
  }

  const Module& module_;
  std::string name_;
  GraphFiles files_;
  Json nodes_ = Json::array();
  std::vector<size_t> arguments_, row_starts_, storage_ids_;
  std::vector<Shape> shapes_;
  std::vector<std::string> types_;
  DistinctNames argument_names_{DistinctNames::Case::matters};
  std::vector<NamedConstant> parameters_;
  std::map<ValueId, Json> entries_;
  std::map<int64_t, Json> parameter_entries_;
  std::map<std::pair<MemoryId, int64_t>, size_t> storage_numbers_;
};

}  // namespace

void write_params(std::ostream& out, const std::vector<NamedConstant>& parameters) {
  constexpr uint64_t list_magic = 0xF7E58D4F05049CB7, tensor_magic = 0xDD5E40F096B4A13F;
  constexpr int32_t cpu = 1, unsigned_byte = 0x0001'08'01;  // one lane, 8 bits, unsigned
  for (const uint64_t word : {list_magic, uint64_t{0}, uint64_t{parameters.size()}}) put(out, word);
  for (const NamedConstant& parameter : parameters) {
    put(out, uint64_t{parameter.name.size()});
    out << parameter.name;
  }
  put(out, uint64_t{parameters.size()});
  for (const NamedConstant& parameter : parameters) {
    for (const uint64_t word : {tensor_magic, uint64_t{0}}) put(out, word);
    for (const int32_t word : {cpu, 0, 1, unsigned_byte}) put(out, word);
    put(out, parameter.bytes.size_bytes());  // its one extent
    put(out, parameter.bytes.size_bytes());
    write_bytes(out, parameter.bytes);
  }
}

GraphFiles graph_files(const Module& module, const std::string& name) {
  return GraphWriter(module, name).finish();
}

}  // namespace snugc
