#include "import/onnx/scope.h"

#include <algorithm>
#include <queue>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "import/onnx/operators.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

std::string qualified_type(const NodeProto& node) {
  return node.domain.empty() ? std::string(node.type) : fmt::format("{}.{}", node.domain, node.type);
}

Name first_output(const NodeProto& node) {
  const auto named = std::ranges::find_if_not(node.outputs, &Name::empty);
  return named == node.outputs.end() ? Name() : *named;
}

std::string name_of(const NodeProto& node) {
  return std::string(node.name.empty() ? first_output(node) : node.name);
}

std::string describe(const GraphProto& graph, int index) {
  const NodeProto& node = graph.nodes[index];
  return fmt::format("node {}, {} '{}'", index, printable(qualified_type(node)), printable(name_of(node)));
}

std::vector<Name> names_read_by(const NodeProto& node) {
  std::vector<Name> names = node.inputs;
  names.insert(names.end(), node.captures.begin(), node.captures.end());
  std::erase(names, Name());
  return names;
}

// For each node, those whose outputs it reads.
std::vector<std::vector<int>> find_sources(const GraphProto& graph) {
  std::map<Name, int> writers;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    for (const Name name : graph.nodes[index].outputs) {
      if (name.empty()) continue;
      if (!writers.emplace(name, index).second || graph.initializers.contains(name) ||
          std::ranges::count(graph.inputs, name, &ValueInfo::name) > 0)
        fail(Fault::invalid, "{}: '{}' has a value already", describe(graph, index), printable(name));
    }
  }
  std::vector<std::vector<int>> sources(graph.nodes.size());
  for (size_t index = 0; index < sources.size(); ++index) {
    for (const Name name : names_read_by(graph.nodes[index])) {
      if (const auto writer = writers.find(name); writer != writers.end())
        sources[index].push_back(writer->second);
    }
  }
  return sources;
}

// An order that can run, which is the file's own if that can.
std::vector<int> running_order(const GraphProto& graph) {
  const std::vector<std::vector<int>> sources = find_sources(graph);
  const int count = static_cast<int>(sources.size());
  std::vector<std::vector<int>> readers(count);
  std::vector<size_t> awaited(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < count; ++index) {
    for (const int source : sources[index]) readers[source].push_back(index);
    awaited[index] = sources[index].size();
    if (awaited[index] == 0) ready.push(index);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  if (std::ssize(order) == count) return order;

  // Going back from any node that still waits leads into a cycle.
  int node = static_cast<int>(std::ranges::max_element(awaited) - awaited.begin());
  for (std::vector<bool> seen(count); !seen[node];) {
    seen[node] = true;
    node = *std::ranges::find_if(sources[node], [&](int source) { return awaited[source] > 0; });
  }
  fail(Fault::invalid, "the graph has a cycle: {} depends on its own output", describe(graph, node));
}

Role role_of(const NodeProto& node) {
  const OperatorEntry* entry = find_operator(qualified_type(node));
  return entry ? entry->role : Role::other;
}

}  // namespace

Scope::Scope(Import& import, Builder& builder)
    : import_(import), builder_(builder), graph_(import.model.graph), opsets_(import.model.opsets) {}

Scope::Scope(const Scope& outer, const GraphProto& graph, Builder& builder, const Opsets& opsets,
             Attributes arguments)
    : import_(outer.import_),
      builder_(builder),
      graph_(graph),
      opsets_(opsets),
      arguments_(std::move(arguments)),
      depth_(outer.depth_ + 1) {
  if (depth_ > max_nesting)
    fail(Fault::invalid, "functions and graphs are nested more than {} deep; one may call itself",
         max_nesting);
}

Scope Scope::nested(const GraphProto& graph, Builder& builder) const {
  return {*this, graph, builder, opsets_, arguments_};
}

Scope Scope::called(const Function& function, Attributes arguments) const {
  return {*this, function.body, builder_, function.opsets.contains("") ? function.opsets : opsets_,
          std::move(arguments)};
}

void Scope::define(Name name, std::optional<Value> value) {
  if (name.empty() || !values_.emplace(name, std::move(value)).second)
    fail(Fault::invalid, "each input needs a name of its own, and '{}' is none", printable(name));
}

int64_t Scope::opset() const { return opsets_.contains("") ? opsets_.at("") : last_opset; }

std::optional<Value> Scope::find(Name name) {
  if (name.empty()) return std::nullopt;
  if (values_.contains(name)) return values_[name];
  if (graph_.initializers.contains(name)) return values_[name] = load(graph_.initializers.at(name));
  if (captured_.contains(name)) return captured_[name];
  fail(Fault::invalid, "'{}' is no input, initialiser or output of a node", printable(name));
}

const Attribute* Scope::resolve(const Attribute& attribute) const {
  if (attribute.reference.empty()) return &attribute;
  return arguments_.contains(attribute.reference) ? arguments_.at(attribute.reference) : nullptr;
}

Value Scope::load(const TensorProto& tensor) {
  if (tensor.is_partial)
    fail(Fault::unsupported, "tensor '{}' is sparse or in segments", printable(tensor.name));
  check_shape(tensor.shape);
  Tensor loaded{.name = std::string(tensor.name), .type = inner_type(tensor.type), .shape = tensor.shape};
  if (element_count(tensor.shape) > 0) loaded.constant = import_.data.values_of(tensor);
  Value value = builder_.add(std::move(loaded));
  value.has_four_bits = has_four_bits(tensor.type);
  return value;
}

std::optional<Tensor> Scope::declared(Name name) const {
  const auto entry = graph_.declarations.find(name);
  if (entry == graph_.declarations.end()) return std::nullopt;
  const ValueInfo& info = entry->second;
  if (!info.shape || std::ranges::count(*info.shape, -1) > 0) return std::nullopt;
  return Tensor{.name = std::string(name), .type = outer_type(info.type), .shape = *info.shape};
}

std::vector<int> Scope::needed_nodes() {
  for (const ValueInfo& output : graph_.outputs) wanted_.insert(output.name);
  wanted_.erase("");
  const std::vector<int> order = running_order(graph_);
  std::vector<int> needed;
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    const NodeProto& node = graph_.nodes[*index];
    if (std::ranges::none_of(node.outputs, [&](Name name) { return is_wanted(name); })) continue;
    needed.push_back(*index);
    for (const Name name : names_read_by(node)) wanted_.insert(name);
    const Role role = role_of(node);
    if (role == Role::window && !node.inputs.empty()) images_.insert(node.inputs[0]);
    if (role == Role::any_layout && images_.contains(node.outputs[0]))
      images_.insert(node.inputs.begin(), node.inputs.end());
  }
  std::ranges::reverse(needed);
  return needed;
}

bool Scope::is_refused(Name name) const {
  const auto& values = values_.contains(name) ? values_ : captured_;
  const auto entry = values.find(name);
  if (entry == values.end()) return false;
  const std::optional<Value>& value = entry->second;
  return value && !value->builder;
}

std::function<Values(Call&)> Scope::translator_for(const NodeProto& node) const {
  const auto& functions = import_.model.functions;
  if (const auto entry = functions.find({node.domain, node.type, node.overload}); entry != functions.end())
    return [&function = entry->second](Call& call) { return translate_function(call, function); };
  if (node.domain.empty() && !opsets_.contains("")) fail(Fault::invalid, "the model names no opset for it");
  if (const OperatorEntry* entry = find_operator(qualified_type(node))) return entry->translate;
  if (import_.options.custom_ops) return translate_custom;
  if (node.type.starts_with("TreeEnsemble"))
    fail(Fault::unsupported, "tree ensembles are not neural networks, and snugc does not compile them");
  if (node.type == "DynamicQuantizeLinear" || node.type == "MatMulInteger" || node.type == "ConvInteger")
    fail(Fault::unsupported,
         "snugc takes it only as part of a layer that ONNX Runtime's quantize_dynamic wrote");
  fail(Fault::unsupported, "snugc has no such operator");
}

// An input that is on its way to a convolution is transposed before anything else is done to it. Only then
// can it be read row by row, and the operators on the way stay in the convolution's cascade.
void Scope::turn_inputs_channels_last(Call& call) {
  const NodeProto& node = call.node();
  if (role_of(node) != Role::any_layout || !images_.contains(node.outputs[0])) return;
  for (int index = 0; index < call.input_count(); ++index) {
    const std::optional<Value> value = find(node.inputs[index]);
    if (value && !value->empty() && (value->rank() == 3 || value->rank() == 4) &&
        std::ranges::count(builder_.inputs(), value->tensor) > 0) {
      const Frame frame = image_frame(value->rank());
      call.replace_input(index, out_of_frame(builder_.value_of(tensor_of(into_frame(*value, frame))), frame));
    }
  }
}

// Gives no values where an input's shape is unknown, since its node was refused.
Values Scope::translate(const NodeProto& node) {
  const auto translator = translator_for(node);
  if (std::ranges::any_of(names_read_by(node), [&](Name name) { return is_refused(name); })) return {};
  builder_.set_names(name_of(node), std::string(first_output(node)));
  Call call(*this, node);
  turn_inputs_channels_last(call);
  Values results = translator(call);
  call.expect_all_understood();
  for (int index = static_cast<int>(results.size()); index < call.output_count(); ++index) {
    if (call.wants(index))
      fail(Fault::unsupported, "snugc cannot make its output {}, '{}'", index,
           printable(node.outputs[index]));
  }
  return results;
}

// What stands for a refused node's output. With a declared shape, the nodes after it can be tried too; but
// not if it may have been meant as a constant, or they would be refused for that.
Value Scope::stand_in(const NodeProto& node, Name name) {
  const bool reads_activation = std::ranges::any_of(node.inputs, [&](Name input) {
    const std::optional<Value> value = values_.contains(input) ? values_[input] : std::nullopt;
    return value && value->builder && !value->is_constant();
  });
  if (!reads_activation || !graph_.declarations.contains(name) ||
      graph_.declarations.at(name).type != ElementType::float32)
    return {};
  const std::optional<Tensor> tensor = declared(name);
  return tensor ? builder_.add(*tensor) : Value();
}

void Scope::add_results(int index) {
  const NodeProto& node = graph_.nodes[index];
  Values results;
  builder_.assembler().attempt(describe(graph_, index), [&] { results = translate(node); });
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Name name = node.outputs[i];
    if (!is_wanted(name)) continue;
    values_[name] = Value();
    builder_.assembler().attempt(describe(graph_, index), [&] {
      values_[name] = i < results.size() ? results[i] : stand_in(node, name);
    });
  }
}

Values Scope::run() {
  // A model that has only operators of other domains may name any opset for ONNX's own.
  const bool uses_opset =
      std::ranges::any_of(graph_.nodes, [](const NodeProto& node) { return node.domain.empty(); });
  if (uses_opset && (opset() < first_opset || opset() > last_opset)) {
    fail(Fault::unsupported,
         "it uses opset {}; snugc reads {} to {}, and onnx.version_converter can convert it", opset(),
         first_opset, last_opset);
  }
  // Functions that each call the next twice would otherwise make a small file endless.
  check_limit(operator_limit, import_.node_count += std::max<int64_t>(std::ssize(graph_.nodes), 1));
  for (const int index : needed_nodes()) {
    if (import_.node_count > operator_limit.most) return Values(graph_.outputs.size());
    add_results(index);
  }
  Values outputs;
  for (const ValueInfo& output : graph_.outputs) {
    const std::optional<Value> value = find(output.name);
    if (!value) fail(Fault::invalid, "its output '{}' has no value", printable(output.name));
    outputs.push_back(*value);
  }
  return outputs;
}

}  // namespace snugc::onnx
