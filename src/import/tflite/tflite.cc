#include "import/tflite/tflite.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {
namespace {

void translate(const Call& call) {
  using enum schema::Builtin;
  switch (call.code()) {
    case ADD: return translate_binary(call, Binary::Kind::add);
    case AVERAGE_POOL_2D: return translate_pool(call, Pool::Kind::average);
    case CAST: return fold_cast(call);
    case CONCATENATION: return translate_concat(call);
    case CONV_2D: return translate_conv(call);
    case DEPTHWISE_CONV_2D: return translate_depthwise_conv(call);
    case DEQUANTIZE: return translate_convert(call);
    case EXPAND_DIMS: return translate_expand(call);
    case FULLY_CONNECTED: return translate_dense(call);
    case GATHER: return fold_gather(call);
    case HARD_SWISH: return translate_unary(call, Unary::Kind::hard_swish);
    case LEAKY_RELU: return translate_unary(call, Unary::Kind::leaky_relu);
    case LOGISTIC: return translate_unary(call, Unary::Kind::logistic);
    case MAXIMUM: return translate_binary(call, Binary::Kind::maximum);
    case MAX_POOL_2D: return translate_pool(call, Pool::Kind::max);
    case MEAN: return translate_mean(call);
    case MINIMUM: return translate_binary(call, Binary::Kind::minimum);
    case MUL: return translate_binary(call, Binary::Kind::mul);
    case PACK: return translate_pack(call);
    case PAD:
    case PADV2: return translate_pad(call);
    case PRELU: return translate_binary(call, Binary::Kind::prelu);
    case QUANTIZE: return translate_convert(call);
    case REDUCE_PROD: return fold_product(call);
    case RELU: return translate_unary(call, Unary::Kind::relu);
    case RELU6: return translate_unary(call, Unary::Kind::relu6);
    case RESHAPE: return translate_reshape(call);
    case RESIZE_BILINEAR: return translate_resize(call, Resize::Kind::bilinear);
    case RESIZE_NEAREST_NEIGHBOR: return translate_resize(call, Resize::Kind::nearest);
    case SHAPE: return fold_shape(call);
    case SLICE: return translate_slice(call);
    case SOFTMAX: return translate_softmax(call);
    case SPLIT: return translate_split(call);
    case SPLIT_V: return translate_split_sizes(call);
    case SQUEEZE: return translate_squeeze(call);
    case STRIDED_SLICE: return translate_strided_slice(call);
    case SUB: return translate_binary(call, Binary::Kind::sub);
    case TANH: return translate_unary(call, Unary::Kind::tanh);
    case TRANSPOSE: return translate_transpose(call);
    case TRANSPOSE_CONV: return translate_transposed_conv(call);
    case UNPACK: return translate_unpack(call);
    default: fail(Fault::unsupported, "snugc has no such operator");
  }
}

bool has_free_axes(const File& file, TensorId id) {
  return std::ranges::count(read_integers(file.tensors[id]->free_shape()), -1) > 0;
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

bool has_several_outputs(schema::Builtin code) {
  return code == schema::Builtin::SPLIT || code == schema::Builtin::SPLIT_V ||
         code == schema::Builtin::UNPACK;
}

}  // namespace

bool is_model(std::span<const uint8_t> bytes) {
  return bytes.size() >= 8 && schema::ModelBufferHasIdentifier(bytes.data());
}

Graph import(const SharedBytes& bytes) {
  const File file = read_structure(bytes);
  Assembler assembler;
  Loader loader(file, assembler);
  for (size_t i = 0; i < file.inputs.size(); ++i)
    assembler.attempt(fmt::format("input {}", i), [&] { loader.load(file.inputs[i]); });

  const std::vector<bool> needed = find_needed(file);
  const auto count = static_cast<int>(needed.size());
  for (int index = 0; index < count; ++index) {
    if (!needed[index]) continue;
    assembler.attempt(describe(file, index), [&] {
      const Call call(file, index, loader, assembler);
      translate(call);
      if (call.output_count() != 1 && !has_several_outputs(call.code()))
        fail(Fault::invalid, "it has {} outputs, not one", call.output_count());
    });
  }

  for (size_t i = 0; i < file.outputs.size(); ++i)
    assembler.attempt(fmt::format("output {}", i), [&] { loader.load_to_read(file.outputs[i], count); });
  return std::move(assembler).finish(file.inputs, file.outputs);
}

}  // namespace snugc::tflite
