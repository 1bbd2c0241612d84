#include "import/tflite/variables.h"

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/rescaling.h"
#include "ops/rewrite.h"
#include "ops/scaling.h"
#include "rewrite/carry.h"

namespace snugc::tflite {
namespace {

std::vector<int> called_subgraphs(const Operation& operation) {
  if (const auto* options = operation.table->options_as_IfOptions();
      options && operation.code == schema::Builtin::IF)
    return {options->then_branch(), options->else_branch()};
  if (const auto* options = operation.table->options_as_WhileOptions();
      options && operation.code == schema::Builtin::WHILE)
    return {options->condition(), options->body()};
  if (const auto* options = operation.table->more_options_as_CompositeOptions();
      options && operation.code == schema::Builtin::STABLEHLO_COMPOSITE)
    return {options->decomposition()};
  return {};
}

}  // namespace

VariableKey key_of(const Operation& operation) {
  const schema::VariableOptions* options = operation.table->options_as_VariableOptions();
  if (options == nullptr) return {};
  return {flatbuffers::GetString(options->name()), flatbuffers::GetString(options->container())};
}

VariableKey key_of(const File& file, TensorId id) { return {read_name(file, id), "", {{file.index, id}}}; }

Constant ModelScope::initial_value(const VariableKey& key, const Tensor& like) const {
  const auto given = initial.find(key);
  if (given == initial.end()) return zeros_like(like);
  const Tensor& value = given->second;
  if (value.size_bytes() != like.size_bytes()) {
    fail(Fault::unsupported, "the variable '{}' starts with {} bytes and later has {}", printable(key.name),
         value.size_bytes(), like.size_bytes());
  }
  if (!differ_in_steps(value, like)) return value.constant.value();
  return fold_tensors(Convert{}, {value}, {value.name, like.type, value.shape, like.quantization})
      .constant.value();
}

std::optional<VariableKey> Variables::find_handle(TensorId handle) const {
  return handles_.contains(handle) ? std::optional(handles_.at(handle)) : std::nullopt;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): adding a tensor may move the one that was given
Variable& Variables::touch(const VariableKey& key, Tensor like) {
  if (!touched_.contains(key)) {
    const TensorId before = assembler_.add_tensor({key.name, like.type, like.shape, like.quantization});
    touched_[key] = {before, before};
  }
  const Tensor& first = assembler_.tensor(touched_[key].before);
  if (first.type != like.type || first.size_bytes() != like.size_bytes()) {
    fail(Fault::unsupported, "the variable '{}' changes from {} {} to {} {}", printable(key.name),
         name_of(first.type), to_text(first.shape), name_of(like.type), to_text(like.shape));
  }
  model_.used.insert(key);
  return touched_[key];
}

TensorId Variables::read(const VariableKey& key, Tensor like) {
  if (key.place || !model_.assigned || model_.assigned->contains(key))
    return touch(key, std::move(like)).current;
  model_.used.insert(key);
  like.constant = model_.initial_value(key, like);
  return assembler_.add_tensor(std::move(like));
}

void Variables::assign(const VariableKey& key, TensorId value) {
  Variable& variable = touch(key, assembler_.tensor(value));
  const Tensor first = assembler_.tensor(variable.before);
  variable.current = value;
  if (first.shape == assembler_.tensor(value).shape && !differ_in_steps(assembler_.tensor(value), first))
    return;
  variable.current = assembler_.add_tensor(first);
  add_with_rescaling(assembler_, {key.name, Reshape{}, {value}, {variable.current}});
}

std::optional<std::set<VariableKey>> find_assigned(const File& main) {
  std::set<VariableKey> assigned;
  std::set<int> seen = {main.index};
  for (std::vector<File> waiting = {main}; !waiting.empty();) {
    const File file = std::move(waiting.back());
    waiting.pop_back();
    for (const Operation& operation : file.operations) {
      for (const int index : called_subgraphs(operation)) {
        if (seen.insert(index).second) waiting.push_back(read_subgraph(main, index));
      }
      if (operation.code != schema::Builtin::ASSIGN_VARIABLE) continue;
      const Operation* writer = operation.inputs.empty() ? nullptr : writer_of(file, operation.inputs[0]);
      // A handle that is passed in could be any variable's.
      if (writer == nullptr || writer->code != schema::Builtin::VAR_HANDLE) return std::nullopt;
      assigned.insert(key_of(*writer));
    }
  }
  return assigned;
}

}  // namespace snugc::tflite
