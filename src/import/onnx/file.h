// The structure of an ONNX file. Every name and every run of data is a view of the file's bytes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "graph/graph.h"

namespace snugc::onnx {

using Name = std::string_view;

// Of graphs and of calls to functions. It bounds the importer's recursion.
constexpr int max_nesting = 32;

// Those that snugc tells apart, with ONNX's numbers.
// clang-format off
enum class ElementType : int {
  undefined = 0, float32 = 1, uint8 = 2, int8 = 3, int16 = 5, int32 = 6, int64 = 7, boolean = 9, float16 = 10,
  float64 = 11, bfloat16 = 16, uint4 = 21, int4 = 22,
};
// clang-format on

struct TensorProto {
  Name name;
  ElementType type = ElementType::undefined;
  Shape shape;
  // The data is in one of these three.
  std::vector<std::string_view> pieces;   // little-endian values
  std::vector<int64_t> integers;          // which the file has as varints
  std::map<Name, std::string_view> link;  // "location", "offset" and "length"
  bool is_external = false;
  bool is_partial = false;  // sparse, or one segment of a tensor
};

struct ValueInfo {
  Name name;
  ElementType type = ElementType::undefined;  // also for sequences, maps and optional values
  std::optional<Shape> shape;                 // -1 for a free axis
  std::vector<Name> axis_names;
};

struct GraphProto;

struct Attribute {
  enum class Kind : int { undefined, real, integer, text, tensor, graph, reals, integers, texts };
  Name name;
  Kind kind{};
  Name reference;  // in a function: the caller's attribute that gives the value
  float real = 0;
  int64_t integer = 0;
  std::string_view text;
  std::shared_ptr<const TensorProto> tensor;
  std::shared_ptr<const GraphProto> graph;
  std::vector<float> reals;
  std::vector<int64_t> integers;
  std::vector<std::string_view> texts;
};

struct NodeProto {
  Name name;
  Name domain;  // empty for ONNX's own
  Name type;
  Name overload;
  std::vector<Name> inputs;  // an empty name is an omitted input
  std::vector<Name> outputs;
  std::vector<Name> captures;  // what its graphs read from outside themselves
  std::vector<Attribute> attributes;
  std::string_view bytes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::map<Name, TensorProto> initializers;
  std::vector<ValueInfo> inputs;  // without those that have an initialiser
  std::vector<ValueInfo> outputs;
  std::map<Name, ValueInfo> declarations;  // of outputs and of inner values
};

using Opsets = std::map<Name, int64_t>;  // by domain

struct Function {
  GraphProto body;
  std::vector<Name> attribute_names;
  std::vector<Attribute> defaults;
  Opsets opsets;
};

struct Model {
  GraphProto graph;
  Opsets opsets;
  std::map<std::tuple<Name, Name, Name>, Function> functions;  // by domain, name and overload
};

// Whether an attribute is one of ZigZag's notes on an accelerator's precision. They change no value.
inline bool states_bits(std::string_view name) {
  return name == "act_size" || name == "weight_size" || name == "output_size";
}

// Throws Fault::invalid if the bytes are no whole model.
Model read_model(std::span<const uint8_t> bytes);

}  // namespace snugc::onnx
