#include "rewrite/lookups.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "ops/ops.h"
#include "ops/rewrite.h"
#include "rewrite/editor.h"

namespace snugc {
namespace {

constexpr int byte_values = 256;

bool is_byte(const Tensor& tensor) { return tensor.type == DType::int8 || tensor.type == DType::uint8; }

Bytes every_byte() {
  Bytes bytes(byte_values);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

// A tensor as a function of the one at the start of its chain.
struct Table {
  TensorId root{};
  Bytes values;      // one element for each byte of the root
  std::string name;  // of the last operator that is no conversion
};

class Tabulator {
 public:
  bool operator()(Editor& editor, const Node& node) {
    const std::optional<Table> table = table_of(editor.graph(), node);
    if (!table) return false;
    tables_[node.outputs[0]] = *table;
    const Tensor root = editor.tensor(table->root), output = editor.tensor(node.outputs[0]);
    if (!is_byte(output)) return false;

    if (root.type == output.type && root.quantization == output.quantization &&
        table->values == every_byte()) {
      editor.bypass(node, table->root);
      return true;
    }
    if (std::ranges::none_of(node.inputs, [&](TensorId id) { return tables_.contains(id); })) return false;
    const std::string& name = table->name.empty() ? node.name : table->name;
    const TensorId values = editor.add_tensor(
        {name, output.type, {byte_values}, output.quantization, owned_constant(table->values)});
    editor.add({name, Lookup{}, {table->root, values}, node.outputs});
    return true;
  }

 private:
  // Runs the interpreter's own code on the tables of the node's inputs.
  std::optional<Table> table_of(const Graph& graph, const Node& node) const {
    if (!is_one_of<Unary, Binary, Select, Convert, Cast, Lookup>(node.op)) return std::nullopt;
    std::optional<TensorId> root;
    std::string name = is_one_of<Convert>(node.op) ? "" : node.name;
    std::vector<Tensor> inputs;
    for (const TensorId id : node.inputs) {
      Tensor& input = inputs.emplace_back(graph.tensors[id]);
      if (input.quantization.scales.size() > 1) return std::nullopt;
      if (input.constant) {
        if (element_count(input.shape) > 1 && !is_one_of<Lookup>(node.op)) return std::nullopt;
        input.shape = {element_count(input.shape)};
        continue;
      }
      if (!tables_.contains(id) && !is_byte(input)) return std::nullopt;
      const Table table = tables_.contains(id) ? tables_.at(id) : Table{id, every_byte()};
      if (root.value_or(table.root) != table.root) return std::nullopt;
      root = table.root;
      if (name.empty()) name = table.name;
      input.shape = {byte_values};
      input.constant = owned_constant(table.values);
    }
    Tensor output = graph.output(node);
    if (!root || output.shape != graph.tensors[*root].shape || output.quantization.scales.size() > 1)
      return std::nullopt;
    output.shape = {byte_values};
    return Table{*root, fold_tensors(node.op, inputs, output).constant.value().elements<uint8_t>(), name};
  }

  std::map<TensorId, Table> tables_;
};

}  // namespace

void make_lookups(Graph& graph) { Editor::apply(graph, Tabulator()); }

}  // namespace snugc
