// The numbers in the switches are the field numbers of onnx.proto. A field that is unknown, or has another
// wire type than it should, is skipped, as Protocol Buffers prescribes.
#include "import/onnx/file.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

namespace snugc::onnx {
namespace {

using Reader = protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint32_t varint(int field) { return protozero::tag_and_type(field, pbf_wire_type::varint); }
constexpr uint32_t fixed32(int field) { return protozero::tag_and_type(field, pbf_wire_type::fixed32); }
constexpr uint32_t fixed64(int field) { return protozero::tag_and_type(field, pbf_wire_type::fixed64); }
constexpr uint32_t sized(int field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}

std::string_view read_bytes(Reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

// The bytes of a field of fixed size.
std::string_view read_fixed(Reader& reader) {
  const char* const first = reader.data().data();
  const size_t left = reader.length();
  reader.skip();
  return {first, left - reader.length()};
}

Name read_domain(Reader& reader) {
  const Name domain = read_bytes(reader);
  return domain == "ai.onnx" ? Name() : domain;
}

// A repeated field may be packed or not.
void append_integers(Reader& reader, std::vector<int64_t>& values) {
  if (reader.wire_type() == pbf_wire_type::varint) return values.push_back(reader.get_int64());
  for (const int64_t value : reader.get_packed_int64()) values.push_back(value);
}

// The first field `field` of a message, or no bytes.
Reader find_message(Reader reader, int field) {
  return reader.next(field, pbf_wire_type::length_delimited) ? reader.get_message() : Reader();
}

std::string_view find_bytes(Reader reader, int field) {
  return reader.next(field, pbf_wire_type::length_delimited) ? read_bytes(reader) : std::string_view();
}

TensorProto read_tensor(Reader reader) {
  TensorProto tensor;
  note_mapped_use(reader.data().data());
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case varint(1):
      case sized(1): append_integers(reader, tensor.shape); break;
      case varint(2): tensor.type = static_cast<ElementType>(reader.get_int32()); break;
      case sized(3):
        tensor.is_partial = true;
        reader.skip();
        break;
      case sized(4):
      case sized(9):
      case sized(10): tensor.pieces.push_back(read_bytes(reader)); break;
      case fixed32(4):
      case fixed64(10): tensor.pieces.push_back(read_fixed(reader)); break;
      case varint(5):
      case sized(5):
      case varint(7):
      case sized(7): append_integers(reader, tensor.integers); break;
      case sized(8): tensor.name = read_bytes(reader); break;
      case sized(13): {
        const Reader entry = reader.get_message();
        tensor.link[find_bytes(entry, 1)] = find_bytes(entry, 2);
        break;
      }
      case varint(14): tensor.is_external = reader.get_int64() != 0; break;
      default: reader.skip();
    }
  }
  return tensor;
}

void read_axes(Reader reader, ValueInfo& info) {
  Shape shape;
  while (reader.next(1, pbf_wire_type::length_delimited)) {
    Reader axis = reader.get_message();
    info.axis_names.push_back(find_bytes(axis, 2));
    shape.push_back(axis.next(1, pbf_wire_type::varint) ? std::max<int64_t>(axis.get_int64(), -1) : -1);
  }
  info.shape = std::move(shape);
}

ValueInfo read_value_info(const Reader& message) {
  ValueInfo info{.name = find_bytes(message, 1)};
  for (Reader reader = find_message(find_message(message, 2), 1); reader.next();) {
    switch (reader.tag_and_type()) {
      case varint(1): info.type = static_cast<ElementType>(reader.get_int32()); break;
      case sized(2): read_axes(reader.get_message(), info); break;
      default: reader.skip();
    }
  }
  return info;
}

void read_opset(Reader reader, Opsets& opsets) {
  Name domain;
  int64_t version = 0;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1): domain = read_domain(reader); break;
      case varint(2): version = reader.get_int64(); break;
      default: reader.skip();
    }
  }
  opsets[domain] = std::max(opsets[domain], version);
}

GraphProto read_graph(Reader reader);

Attribute read_attribute(Reader reader) {
  Attribute attribute;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1): attribute.name = read_bytes(reader); break;
      case fixed32(2): attribute.real = reader.get_float(); break;
      case varint(3): attribute.integer = reader.get_int64(); break;
      case sized(4): attribute.text = read_bytes(reader); break;
      case sized(5):
        attribute.tensor = std::make_shared<TensorProto>(read_tensor(reader.get_message()));
        break;
      case sized(6): attribute.graph = std::make_shared<GraphProto>(read_graph(reader.get_message())); break;
      case fixed32(7): attribute.reals.push_back(reader.get_float()); break;
      case sized(7):
        for (const float value : reader.get_packed_float()) attribute.reals.push_back(value);
        break;
      case varint(8):
      case sized(8): append_integers(reader, attribute.integers); break;
      case sized(9): attribute.texts.push_back(read_bytes(reader)); break;
      case varint(20): attribute.kind = static_cast<Attribute::Kind>(reader.get_int32()); break;
      case sized(21): attribute.reference = read_bytes(reader); break;
      default: reader.skip();
    }
  }
  return attribute;
}

// The names that a graph reads and does not define.
void add_captures(const GraphProto& graph, std::set<Name>& captures) {
  std::set<Name> defined{Name()};
  for (const ValueInfo& input : graph.inputs) defined.insert(input.name);
  for (const NodeProto& node : graph.nodes) defined.insert(node.outputs.begin(), node.outputs.end());
  const auto note = [&](Name name) {
    if (!defined.contains(name) && !graph.initializers.contains(name)) captures.insert(name);
  };
  for (const NodeProto& node : graph.nodes) {
    std::ranges::for_each(node.inputs, note);
    std::ranges::for_each(node.captures, note);
  }
  std::ranges::for_each(graph.outputs, note, &ValueInfo::name);
}

NodeProto read_node(std::string_view bytes) {
  NodeProto node{.bytes = bytes};
  for (Reader reader(bytes.data(), bytes.size()); reader.next();) {
    switch (reader.tag_and_type()) {
      case sized(1): node.inputs.push_back(read_bytes(reader)); break;
      case sized(2): node.outputs.push_back(read_bytes(reader)); break;
      case sized(3): node.name = read_bytes(reader); break;
      case sized(4): node.type = read_bytes(reader); break;
      case sized(5): node.attributes.push_back(read_attribute(reader.get_message())); break;
      case sized(7): node.domain = read_domain(reader); break;
      case sized(8): node.overload = read_bytes(reader); break;
      default: reader.skip();
    }
  }
  std::set<Name> captures;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.graph) add_captures(*attribute.graph, captures);
  }
  node.captures.assign(captures.begin(), captures.end());
  return node;
}

void add_initializer(GraphProto& graph, TensorProto tensor) {
  const Name name = tensor.name;
  if (!graph.initializers.emplace(name, std::move(tensor)).second)
    fail(Fault::invalid, "two initialisers have the name '{}'", printable(name));
}

void add_declaration(GraphProto& graph, const ValueInfo& info) { graph.declarations[info.name] = info; }

GraphProto read_graph(Reader reader) {
  GraphProto graph;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1): graph.nodes.push_back(read_node(read_bytes(reader))); break;
      case sized(5): add_initializer(graph, read_tensor(reader.get_message())); break;
      case sized(11): graph.inputs.push_back(read_value_info(reader.get_message())); break;
      case sized(12): graph.outputs.push_back(read_value_info(reader.get_message())); break;
      case sized(13): add_declaration(graph, read_value_info(reader.get_message())); break;
      case sized(15):
        add_initializer(
            graph, {.name = read_tensor(find_message(reader.get_message(), 1)).name, .is_partial = true});
        break;
      default: reader.skip();
    }
  }
  for (const ValueInfo& output : graph.outputs) add_declaration(graph, output);
  std::erase_if(graph.inputs,
                [&](const ValueInfo& input) { return graph.initializers.contains(input.name); });
  check_limit(port_limit, std::ssize(graph.inputs) + std::ssize(graph.outputs));
  return graph;
}

// The messages that hold others, and the fields where they do.
enum class Message {
  model,
  graph,
  function,
  node,
  attribute,
  value_info,
  type,
  tensor_type,
  shape,
  tensor,
  other
};

Message message_at(Message outer, uint32_t field) {
  using enum Message;
  switch (outer) {
    case model: return field == 7 ? graph : field == 25 ? function : other;
    case graph:
      return field == 1 ? node : field == 5 ? tensor : field >= 11 && field <= 13 ? value_info : other;
    case function: return field == 7 ? node : field == 11 ? attribute : field == 12 ? value_info : other;
    case node: return field == 5 ? attribute : other;
    case attribute: return field == 5 ? tensor : field == 6 ? graph : other;
    case value_info: return field == 2 ? type : other;
    case type: return field == 1 ? tensor_type : other;
    case tensor_type: return field == 2 ? shape : other;
    default: return other;
  }
}

// Two bytes of a file can become hundreds in memory, so it is counted before it is read.
struct Census {
  int64_t operators = 0;
  int64_t entries = 0;

  void add(Reader reader, Message message, int graph_depth) {
    if (graph_depth > max_nesting + 1)
      fail(Fault::unsupported, "its graphs are nested more than {} deep", max_nesting);
    if (message == Message::node) check_limit(operator_limit, ++operators);
    if (message == Message::tensor) return note_mapped_use(reader.data().data());
    while (reader.next()) {
      check_limit(entry_limit, ++entries);
      const Message inner = message_at(message, reader.tag());
      if (inner == Message::other || reader.wire_type() != pbf_wire_type::length_delimited) {
        reader.skip();
      } else {
        add(reader.get_message(), inner, graph_depth + (inner == Message::graph ? 1 : 0));
      }
    }
  }
};

void read_function(Reader reader, Model& model) {
  Function function;
  Name domain, name, overload;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case sized(1): name = read_bytes(reader); break;
      case sized(4): function.body.inputs.push_back({read_bytes(reader)}); break;
      case sized(5): function.body.outputs.push_back({read_bytes(reader)}); break;
      case sized(6): function.attribute_names.push_back(read_bytes(reader)); break;
      case sized(7): function.body.nodes.push_back(read_node(read_bytes(reader))); break;
      case sized(9): read_opset(reader.get_message(), function.opsets); break;
      case sized(10): domain = read_domain(reader); break;
      case sized(11): function.defaults.push_back(read_attribute(reader.get_message())); break;
      case sized(12): add_declaration(function.body, read_value_info(reader.get_message())); break;
      case sized(13): overload = read_bytes(reader); break;
      default: reader.skip();
    }
  }
  if (!model.functions.try_emplace({domain, name, overload}, std::move(function)).second)
    fail(Fault::invalid, "two functions have the name '{}'", printable(name));
}

}  // namespace

Model read_model(std::span<const uint8_t> bytes) {
  Model model;
  int graph_count = 0;
  try {
    const std::string_view whole = as_text(bytes);
    Reader reader(whole.data(), whole.size());
    Census().add(reader, Message::model, 0);
    while (reader.next()) {
      switch (reader.tag_and_type()) {
        case sized(7):
          model.graph = read_graph(reader.get_message());
          ++graph_count;
          break;
        case sized(8): read_opset(reader.get_message(), model.opsets); break;
        case sized(25): read_function(reader.get_message(), model); break;
        default: reader.skip();
      }
    }
  } catch (const protozero::end_of_buffer_exception&) {
    fail(Fault::invalid, "the ONNX model is cut short or damaged: a field runs past its end");
  } catch (const protozero::exception& error) {
    fail(Fault::invalid, "the ONNX model is damaged: {}", replace_all(error.what(), " exception", ""));
  }
  if (graph_count != 1) fail(Fault::invalid, "the ONNX model has {} graphs, not one", graph_count);
  if (model.opsets.empty()) fail(Fault::invalid, "the ONNX model names no opset; it may be cut short");
  return model;
}

}  // namespace snugc::onnx
