#include "rewrite/carry.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

// A name counts before an index, since an exporter may use numbers for names.
std::optional<int> find_port(const Graph& graph, const std::vector<TensorId>& ports, std::string_view key) {
  for (const bool by_name : {true, false}) {
    for (int index = 0; index < std::ssize(ports); ++index) {
      const Tensor& port = graph.tensors[ports[index]];
      if (!key.empty() &&
          (by_name ? key == port.port_name() || key == port.name : key == std::to_string(index)))
        return index;
    }
  }
  return std::nullopt;
}

std::string port_list(const Graph& graph, const std::vector<TensorId>& ports, std::string_view side) {
  std::string text;
  for (size_t index = 0; index < ports.size(); ++index) {
    const Tensor& tensor = graph.tensors[ports[index]];
    append(text, "\n  {} {} is {} {} '{}'", side, index, name_of(tensor.type), to_text(tensor.shape),
           printable(tensor.port_name()));
  }
  return text;
}

struct Pair {
  int output, input;
};

// Names may hold colons themselves, as TensorFlow's do.
Pair find_pair(const Graph& graph, std::string_view text) {
  std::vector<Pair> readings;
  for (size_t colon = text.find(':'); colon != std::string_view::npos; colon = text.find(':', colon + 1)) {
    const std::optional<int> output = find_port(graph, graph.outputs, text.substr(0, colon));
    const std::optional<int> input = find_port(graph, graph.inputs, text.substr(colon + 1));
    if (output && input) readings.push_back({*output, *input});
  }
  if (readings.size() == 1) return readings[0];
  fail(Fault::invalid, "--carry '{}' {}; write OUT:IN, each by name or by index{}{}", printable(text),
       readings.empty() ? "does not name an output and an input" : "can be read in several ways",
       port_list(graph, graph.outputs, "output"), port_list(graph, graph.inputs, "input"));
}

void check_alike(const Tensor& output, const Tensor& input, std::string_view text) {
  const auto extents = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (output.type != input.type || extents(output.shape) != extents(input.shape)) {
    fail(Fault::invalid, "--carry '{}': the output is {} {}, but the input is {} {}", printable(text),
         name_of(output.type), to_text(output.shape), name_of(input.type), to_text(input.shape));
  }
  if (output.quantization != input.quantization) {
    fail(Fault::invalid,
         "--carry '{}': the output and the input are quantised differently, so equal bytes are not equal "
         "values",
         printable(text));
  }
}

void remove_ports(std::vector<TensorId>& ports, const std::set<int>& indices) {
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) ports.erase(ports.begin() + *index);
}

}  // namespace

Constant zeros_like(const Tensor& tensor) {
  const int64_t zero = tensor.quantization.zero_point;
  std::vector<uint8_t> element(element_bytes(tensor.type));
  std::memcpy(element.data(), &zero, element.size());
  return filled_constant(tensor.size_bytes(), std::move(element));
}

Graph carry_states(Graph graph, const std::vector<std::string>& pairs) {
  std::set<int> inputs, outputs;
  for (const std::string& text : pairs) {
    const Pair pair = find_pair(graph, text);
    const TensorId before = graph.inputs[pair.input], after = graph.outputs[pair.output];
    check_alike(graph.tensors[after], graph.tensors[before], text);
    if (!inputs.insert(pair.input).second) fail(Fault::invalid, "--carry names input {} twice", pair.input);
    outputs.insert(pair.output);
    graph.states.push_back({before, after, zeros_like(graph.tensors[before])});
  }
  remove_ports(graph.inputs, inputs);
  remove_ports(graph.outputs, outputs);
  if (!pairs.empty() && graph.outputs.empty()) fail(Fault::invalid, "--carry leaves the model no output");
  return graph;
}

}  // namespace snugc
