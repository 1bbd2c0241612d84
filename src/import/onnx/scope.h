#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "import/onnx/call.h"
#include "import/onnx/tensors.h"
#include "import/options.h"

namespace snugc::onnx {

// What all the scopes of one model share.
struct Import {
  const Model& model;
  const ImportOptions& options;
  DataFiles data;
  int64_t node_count = 0;  // so far, with each call of a function counted anew
};

// One graph, or one call of a function, while it is translated: the values that its names stand for.
class Scope {
 public:
  // Of the model's own graph.
  Scope(Import& import, Builder& builder);

  // For a graph in one of this scope's attributes.
  Scope nested(const GraphProto& graph, Builder& builder) const;
  // For the body of a function, which sees no names but its own.
  Scope called(const Function& function, Attributes arguments) const;

  // Without a value, the name stands for an omitted input.
  void define(Name name, std::optional<Value> value);
  // A name of the surrounding graph. This graph's own names hide it.
  void capture(Name name, std::optional<Value> value) { captured_[name] = std::move(value); }

  // Translates the nodes that the graph's outputs depend on, and returns those outputs.
  Values run();

  Builder& builder() const { return builder_; }
  int64_t opset() const;
  std::optional<Value> find(Name name);
  bool is_wanted(Name name) const { return wanted_.contains(name); }
  // The attribute that gives this one its value, or null if it refers to one that was not passed.
  const Attribute* resolve(const Attribute& attribute) const;
  Value load(const TensorProto& tensor);
  // The type and shape that the graph states for a name, if it states them in full.
  std::optional<Tensor> declared(Name name) const;

 private:
  Scope(const Scope& outer, const GraphProto& graph, Builder& builder, const Opsets& opsets,
        Attributes arguments);

  std::vector<int> needed_nodes();
  bool is_refused(Name name) const;
  std::function<Values(Call&)> translator_for(const NodeProto& node) const;
  void turn_inputs_channels_last(Call& call);
  Values translate(const NodeProto& node);
  Value stand_in(const NodeProto& node, Name name);
  void add_results(int index);

  Import& import_;
  Builder& builder_;
  const GraphProto& graph_;
  const Opsets& opsets_;
  Attributes arguments_;
  int depth_ = 0;
  std::map<Name, std::optional<Value>> values_;
  std::map<Name, std::optional<Value>> captured_;
  std::set<Name> wanted_;
  std::set<Name>
      images_;  // what a convolution or a pool reads, perhaps through operators that suit any layout
};

}  // namespace snugc::onnx
