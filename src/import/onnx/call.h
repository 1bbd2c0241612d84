#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "import/onnx/algebra.h"
#include "import/onnx/file.h"

namespace snugc::onnx {

class Scope;

using Attributes = std::map<Name, const Attribute*>;

// One node of the file, as its translator sees it. Whatever is missing or of the wrong kind throws. It notes
// what the translator asks for, so that an input or attribute that it does not know can be refused.
//
// Lists of integers are clamped to 32 bits. No size or index needs more, a bound that means "to the end"
// still does, and the product of two cannot overflow.
class Call {
 public:
  Call(Scope& scope, const NodeProto& node);

  Scope& scope() const { return scope_; }
  Builder& builder() const;
  const NodeProto& node() const { return node_; }
  int64_t opset() const { return opset_; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  Value input(int index);
  std::optional<Value> optional_input(int index);
  Values inputs();  // at least one
  // Has the node read `value` in place of that input.
  void replace_input(int index, const Value& value) { inputs_[index] = value; }
  // The values of an input that must be known while compiling. `role` is for messages.
  Integers integer_input(int index, std::string_view role);
  int64_t scalar_input(int index, std::string_view role);
  // A list that was the attribute `name` until the opset `since` made it an input.
  std::optional<Integers> list(Name name, int index, int since);
  Integers required_list(Name name, int index, int since);

  int output_count() const { return static_cast<int>(node_.outputs.size()); }
  // Whether anything reads that output.
  bool wants(int index) const;

  // An attribute without a default is required.
  bool has(Name name) const { return attributes_.contains(name); }
  int64_t integer(Name name, std::optional<int64_t> otherwise = std::nullopt);
  bool flag(Name name, bool otherwise = false);
  float real(Name name, float otherwise);
  std::string_view text(Name name);
  // One of `known`, the first of which is the default.
  std::string_view choice(Name name, std::initializer_list<std::string_view> known);
  std::optional<Integers> integers(Name name);
  // With `count` values of `least` or more, which is also the default.
  Integers integers(Name name, int count, int64_t least);
  const GraphProto& graph(Name name);
  // Null if the node lacks it.
  const Attribute* attribute(Name name, Attribute::Kind kind);
  const Attributes& attributes() const { return attributes_; }
  // For an attribute that cannot change this node's results.
  void ignore(Name name) { understood_.push_back(name); }

  // Throws if the translator passed over an input or an attribute.
  void expect_all_understood() const;

 private:
  Scope& scope_;
  const NodeProto& node_;
  int64_t opset_;
  std::vector<std::optional<Value>> inputs_;
  std::vector<bool> is_read_;
  Attributes attributes_;
  std::vector<Name> understood_;
};

}  // namespace snugc::onnx
