// Graphs for Graphviz. Nodes are named by number, so a model's names appear only within labels.
#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/os.h"
#include "base/text.h"
#include "ops/ops.h"
#include "report/table.h"
#include "visual/layout.h"
#include "visual/visual.h"

namespace snugc {
namespace {

constexpr std::string_view preamble = R"(digraph model {
  graph [fontname="Helvetica", fontsize=11, fontcolor="#39465a", ranksep=0.3, nodesep=0.35, pad=0.2,
         labeljust=l, style="rounded,filled", color="#c5d3ea", fillcolor="#eef3fb"];
  node [fontname="Helvetica", fontsize=11, fontcolor="#17202e", shape=box, style="rounded,filled",
        color="#8793a6", fillcolor=white, margin="0.14,0.07"];
  edge [fontname="Helvetica", fontsize=10, fontcolor="#556275", color="#8793a6", arrowsize=0.7];
)";
constexpr std::string_view port_style = R"(, color="#2f9e75", fillcolor="#e2f5ed")";

// The lines must be printable. Graphviz expands backslashes and HTML entities even within quotes, and XML
// forbids U+FFFE and U+FFFF.
std::string label(std::vector<std::string> lines) {
  std::erase(lines, "");
  for (std::string& line : lines) {
    line = replace_all(replace_all(line, "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
    line = replace_all(replace_all(replace_all(line, "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
  }
  return fmt::format("label=\"{}\"", join(lines, "\\n"));
}

// Joins each thing's maker to its readers. A thing is a tensor or a value.
template <typename Id>
class Drawing {
 public:
  void add(const std::string& statement) { append(text_, "  {}\n", statement); }
  void made_by(Id id, const std::string& node) { makers_[id] = node; }
  void read_by(Id id, const std::string& node) { reads_.emplace(id, node); }

  // Returns the name of its node.
  std::string add_port(const std::string& role, size_t index, const Tensor& tensor) {
    std::string node = fmt::format("{}{}", replace_all(role, " ", "_"), index);
    add(fmt::format("{} [{}{}];", node,
                    label({fmt::format("{} {}", role, index), shortened(tensor.name),
                           fmt::format("{} {}", name_of(tensor.type), to_text(tensor.shape))}),
                    port_style));
    return node;
  }

  std::string finished(const std::function<std::string(Id)>& describe) const {
    std::string text = text_;
    for (const auto& [id, reader] : reads_) {
      if (const auto maker = makers_.find(id); maker != makers_.end())
        append(text, "  {} -> {} [{}];\n", maker->second, reader, label({"  " + describe(id)}));
    }
    return text + "}\n";
  }

 private:
  std::string text_{preamble};
  std::map<Id, std::string> makers_;  // constants have none
  std::set<std::pair<Id, std::string>> reads_;
};

std::string operator_text(const Graph& graph, NodeId id) {
  return fmt::format("{}  {}", index_of(id), printable(type_name(graph, graph.nodes[id])));
}

void add_ports(const Compilation& compilation, Drawing<ValueId>& drawing) {
  const Program& program = compilation.program;
  const Graph& graph = compilation.graph;
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    const Port& port = program.inputs[i];
    drawing.made_by(port.value, drawing.add_port("input", i, graph.tensors[port.tensor]));
  }
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    const Port& port = program.outputs[i];
    drawing.read_by(port.value, drawing.add_port("output", i, graph.tensors[port.tensor]));
  }
  for (size_t i = 0; i < program.states.size(); ++i) {
    const ProgramState& state = program.states[i];
    const Value& value = program.values[state.before];
    const Tensor tensor =
        value.tensor ? graph.tensors[*value.tensor] : Tensor{value.name, DType::uint8, {value.size_bytes()}};
    drawing.made_by(state.before, drawing.add_port("state", i, tensor));
    drawing.read_by(state.after, drawing.add_port("next state", i, tensor));
  }
}

std::string task_label(const Compilation& compilation, TaskId id, int64_t steps) {
  std::vector<std::string> lines;
  for (const int index : operators_of(compilation.module(), compilation.program.tasks[id]))
    lines.push_back(operator_text(compilation.imported, static_cast<NodeId>(index)));
  lines.push_back(fmt::format("{}, {} step{}",
                              printable(kernel_of(compilation.program, compilation.plan, id)->name),
                              with_commas(steps), steps == 1 ? "" : "s"));
  return label(lines);
}

// "3 of 32 rows, 1,536 bytes in arena": the most of it that is alive at once.
std::string holding_text(const Compilation& compilation, ValueId id, const std::vector<Buffer>& buffers) {
  const Value& value = compilation.program.values[id];
  const int64_t bytes = std::ranges::max(live_bytes(buffers));
  const Plan& plan = compilation.plan;
  const std::string memory =
      plan.storage[id] ? " in " + plan.memories[plan.storage[id].value().memory].name : "";
  if (bytes == 0 || bytes >= value.size_bytes())
    return fmt::format("whole, {} bytes{}", with_commas(value.size_bytes()), memory);
  return fmt::format("{} of {} rows, {} bytes{}", bytes / value.row_bytes, value.rows, with_commas(bytes),
                     memory);
}

}  // namespace

std::string graph_dot(const Graph& graph) {
  Drawing<TensorId> drawing;
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    drawing.made_by(graph.inputs[i], drawing.add_port("input", i, graph.tensors[graph.inputs[i]]));
  for (size_t i = 0; i < graph.outputs.size(); ++i)
    drawing.read_by(graph.outputs[i], drawing.add_port("output", i, graph.tensors[graph.outputs[i]]));
  for (size_t i = 0; i < graph.states.size(); ++i) {
    const State& state = graph.states[i];
    drawing.made_by(state.before, drawing.add_port("state", i, graph.tensors[state.before]));
    drawing.read_by(state.after, drawing.add_port("next state", i, graph.tensors[state.after]));
  }
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    const std::string name = fmt::format("operator{}", index_of(id));
    drawing.add(fmt::format("{} [{}];", name, label({operator_text(graph, id), shortened(node.name)})));
    for (const TensorId input : node.inputs) drawing.read_by(input, name);
    for (const TensorId output : node.outputs) drawing.made_by(output, name);
  }
  return drawing.finished([&](TensorId id) { return to_text(graph.tensors[id].shape); });
}

std::string plan_dot(const Compilation& compilation) {
  const Program& program = compilation.program;
  const Plan& plan = compilation.plan;
  Drawing<ValueId> drawing;
  add_ports(compilation, drawing);
  for (size_t index = 0; index < plan.cascades.size(); ++index) {
    const Cascade& cascade = plan.cascades[index];
    drawing.add(fmt::format("subgraph cluster{0} {{ label=\"cascade {0}\";", index));
    for (const TaskId id : cascade.tasks) {
      if (program.tasks[id].receives_input()) continue;  // the input's own node stands for it
      const std::string name = fmt::format("task{}", index_of(id));
      const int64_t steps = std::ranges::count(cascade.steps, id, &Step::task);
      drawing.add(fmt::format("  {} [{}];", name, task_label(compilation, id, steps)));
      for (const Operand& input : program.tasks[id].inputs) drawing.read_by(input.value, name);
      drawing.made_by(program.tasks[id].output, name);
    }
    drawing.add("}");
  }
  IdVector<ValueId, std::vector<Buffer>> buffers(program.values.size());
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.kind == Buffer::Kind::rows) buffers[buffer.value].push_back(buffer);
  }
  return drawing.finished([&](ValueId id) { return holding_text(compilation, id, buffers[id]); });
}

std::string dot_to_svg(const std::string& dot) {
  const std::optional<std::filesystem::path> program = os::find_program("dot");
  if (!program) {
    fail(Fault::invalid,
         "an SVG needs Graphviz, and its program 'dot' is not on the PATH; install it, or write a .dot file");
  }
  const TemporaryDirectory directory;
  write_file(directory.path() / "graph.dot", dot);
  const os::ProcessResult result =
      os::run_process({program->string(), "-Tsvg", "-ograph.svg", "graph.dot"}, directory.path());
  if (!result.failure.empty())
    fail(Fault::invalid, "Graphviz's dot failed ({}): {}", result.failure, printable(result.output));
  return read_file(directory.path() / "graph.svg");
}

}  // namespace snugc
