#include "import/tflite/tflite.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/builtins.h"

namespace snugc::tflite {
namespace {

bool has_free_axes(const File& file, TensorId id) {
  return std::ranges::count(read_integers(file.tensors[id]->free_shape()), -1) > 0;
}

void fix_input_shapes(const File& file, const ImportOptions& options, Assembler& assembler) {
  std::vector<std::string> names;
  for (const TensorId id : file.inputs) {
    Tensor& input = assembler.tensor(id);
    names.push_back(input.name);
    const Shape declared =
        has_free_axes(file, id) ? read_integers(file.tensors[id]->free_shape()) : input.shape;
    input.shape = given_shape(options, input.name, declared).value_or(input.shape);
  }
  check_shape_names(options, names);
}

// An operation without outputs works through state. It counts only if `with_effects`.
std::vector<bool> find_needed(const File& file, bool with_effects) {
  IdVector<TensorId, bool> wanted(file.tensors.size());
  for (const TensorId id : file.outputs) wanted[id] = true;
  std::vector<bool> needed(file.operations.size());
  for (size_t index = needed.size(); index-- > 0;) {
    const Operation& operation = file.operations[index];
    needed[index] =
        operation.outputs.empty()
            ? with_effects
            : std::ranges::any_of(operation.outputs, [&](TensorId id) -> bool { return wanted[id]; });
    if (!needed[index]) continue;
    for (const TensorId id : operation.inputs) {
      if (id == omitted) continue;
      // A shape that the file states needs no operation. One with free axes is inferred from them.
      if (operation.code != schema::Builtin::SHAPE || has_free_axes(file, id)) wanted[id] = true;
    }
  }
  return needed;
}

// The operations that the outputs depend on.
std::vector<bool> find_needed(const File& file) {
  std::vector<bool> needed = find_needed(file, false);
  for (size_t index = 0; index < needed.size(); ++index) {
    if (needed[index] && file.operations[index].code == schema::Builtin::READ_VARIABLE)
      return find_needed(file, true);
  }
  return needed;
}

std::string describe(const File& file, int index) {
  const Operation& operation = file.operations[index];
  const std::string names = operation.outputs.empty() ? "" : read_name(file, operation.outputs[0]);
  // The converter joins the names of everything that it fused, to hundreds of letters.
  const std::string name = names.substr(0, names.find(';'));
  return fmt::format("operator {}, {}{}", index, operation.type,
                     name.empty() ? "" : " '" + printable(name) + "'");
}

}  // namespace

bool is_model(std::span<const uint8_t> bytes) {
  return bytes.size() >= 8 && schema::ModelBufferHasIdentifier(bytes.data());
}

Graph import(const SharedBytes& bytes, const ImportOptions& options) {
  const File file = read_structure(bytes);
  Assembler assembler;
  Loader loader(file, assembler);
  for (size_t i = 0; i < file.inputs.size(); ++i)
    assembler.attempt(fmt::format("input {}", i), [&] { loader.load(file.inputs[i]); });
  fix_input_shapes(file, options, assembler);

  const std::vector<bool> needed = find_needed(file);
  const auto count = static_cast<int>(needed.size());
  for (int index = 0; index < count; ++index) {
    if (!needed[index]) continue;
    assembler.attempt(describe(file, index), [&] {
      const Call call(file, index, loader, assembler);
      const BuiltinOperator& builtin = find_builtin(call.code());
      builtin.translate(call);
      if (builtin.has_one_output && call.output_count() != 1)
        fail(Fault::invalid, "it has {} outputs, not one", call.output_count());
    });
  }

  for (size_t i = 0; i < file.outputs.size(); ++i)
    assembler.attempt(fmt::format("output {}", i), [&] { loader.load_to_read(file.outputs[i], count); });
  return std::move(assembler).finish(file.inputs, file.outputs);
}

}  // namespace snugc::tflite
