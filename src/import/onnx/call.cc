#include "import/onnx/call.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/onnx/scope.h"

namespace snugc::onnx {
namespace {

Integers clamped(Integers values) {
  for (int64_t& value : values) value = std::clamp<int64_t>(value, -INT32_MAX, INT32_MAX);
  return values;
}

[[noreturn]] void fail_missing(Name attribute) {
  fail(Fault::invalid, "it lacks the attribute '{}'", attribute);
}

}  // namespace

Call::Call(Scope& scope, const NodeProto& node)
    : scope_(scope), node_(node), opset_(scope.opset()), is_read_(node.inputs.size()) {
  for (const Name name : node.inputs) inputs_.push_back(scope.find(name));
  for (const Attribute& attribute : node.attributes) {
    const Attribute* value = scope.resolve(attribute);
    if (value && !attributes_.emplace(attribute.name, value).second)
      fail(Fault::invalid, "it has the attribute '{}' twice", printable(attribute.name));
  }
}

Builder& Call::builder() const { return scope_.builder(); }

std::optional<Value> Call::optional_input(int index) {
  if (index >= input_count()) return std::nullopt;
  is_read_[index] = true;
  return inputs_[index];
}

Value Call::input(int index) {
  const std::optional<Value> value = optional_input(index);
  if (!value) fail(Fault::invalid, "its input {} is missing", index);
  return *value;
}

Values Call::inputs() {
  Values values{input(0)};
  for (int index = 1; index < input_count(); ++index) values.push_back(input(index));
  return values;
}

Integers Call::integer_input(int index, std::string_view role) {
  return clamped(integers_of(input(index), role));
}

int64_t Call::scalar_input(int index, std::string_view role) {
  return clamped(integers_of(as_scalar(input(index), role), role))[0];
}

std::optional<Integers> Call::list(Name name, int index, int since) {
  if (opset_ < since) return integers(name);
  if (!optional_input(index)) return std::nullopt;
  return integer_input(index, fmt::format("input '{}'", name));
}

Integers Call::required_list(Name name, int index, int since) {
  const std::optional<Integers> values = list(name, index, since);
  if (!values) fail(Fault::invalid, "it lacks its {}", name);
  return *values;
}

bool Call::wants(int index) const { return index < output_count() && scope_.is_wanted(node_.outputs[index]); }

const Attribute* Call::attribute(Name name, Attribute::Kind kind) {
  const auto entry = attributes_.find(name);
  if (entry == attributes_.end()) return nullptr;
  const Attribute& found = *entry->second;
  if (found.kind != kind || (kind == Attribute::Kind::tensor && !found.tensor) ||
      (kind == Attribute::Kind::graph && !found.graph))
    fail(Fault::invalid, "its attribute '{}' has the wrong type", name);
  ignore(name);
  return &found;
}

int64_t Call::integer(Name name, std::optional<int64_t> otherwise) {
  if (const Attribute* found = attribute(name, Attribute::Kind::integer)) return clamped({found->integer})[0];
  if (!otherwise) fail_missing(name);
  return *otherwise;
}

bool Call::flag(Name name, bool otherwise) {
  const int64_t value = integer(name, otherwise);
  if (value != 0 && value != 1) fail(Fault::unsupported, "its {} is {}, not 0 or 1", name, value);
  return value == 1;
}

float Call::real(Name name, float otherwise) {
  const Attribute* found = attribute(name, Attribute::Kind::real);
  return found ? found->real : otherwise;
}

std::string_view Call::text(Name name) {
  const Attribute* found = attribute(name, Attribute::Kind::text);
  if (!found) fail_missing(name);
  return found->text;
}

std::string_view Call::choice(Name name, std::initializer_list<std::string_view> known) {
  const std::string_view value = has(name) ? text(name) : *known.begin();
  if (std::ranges::count(known, value) == 0)
    fail(Fault::unsupported, "its {} is '{}'; snugc has {}", name, printable(value), join(known, ", "));
  return value;
}

std::optional<Integers> Call::integers(Name name) {
  const Attribute* found = attribute(name, Attribute::Kind::integers);
  if (!found) return std::nullopt;
  return clamped(found->integers);
}

Integers Call::integers(Name name, int count, int64_t least) {
  Integers values = integers(name).value_or(Integers(count, least));
  if (std::ssize(values) != count ||
      std::ranges::any_of(values, [&](int64_t value) { return value < least; })) {
    fail(Fault::invalid, "its attribute '{}' is [{}] but needs {} values of {} or more", name,
         join(values, ", "), count, least);
  }
  return values;
}

const GraphProto& Call::graph(Name name) {
  const Attribute* found = attribute(name, Attribute::Kind::graph);
  if (!found) fail_missing(name);
  return *found->graph;
}

void Call::expect_all_understood() const {
  const std::string_view type = node_.type;
  const bool is_product = type == "Conv" || type == "QLinearConv" || type == "Gemm" || type == "MatMul";
  for (const auto& [name, value] : attributes_) {
    if (is_product && states_bits(name)) continue;
    if (std::ranges::count(understood_, name) == 0)
      fail(Fault::unsupported, "snugc does not know its attribute '{}'", printable(name));
  }
  for (int index = 0; index < input_count(); ++index) {
    if (inputs_[index] && !is_read_[index])
      fail(Fault::unsupported, "snugc cannot use its input {}, '{}'", index, printable(node_.inputs[index]));
  }
}

}  // namespace snugc::onnx
