#include "import/tflite/builtins.h"

#include <algorithm>

#include "base/error.h"
#include "import/tflite/translators.h"

namespace snugc::tflite {
namespace {

template <auto translate, auto... arguments>
void with(const Call& call) {
  translate(call, arguments...);
}

template <Binary::Kind kind>
constexpr auto binary = with<translate_binary, kind>;
template <Unary::Kind kind>
constexpr auto unary = with<translate_unary, kind>;

using enum schema::Builtin;

// clang-format off
constexpr BuiltinOperator table[] = {  // NOLINT(*-avoid-c-arrays): the rows give its length
    // Layers
    {CONV_2D, translate_conv, "int8, 16x8, float32, hybrid", "any stride, dilation and number of groups"},
    {DEPTHWISE_CONV_2D, translate_depthwise_conv, "int8, 16x8, float32, hybrid", "any stride, dilation and depth multiplier"},
    {TRANSPOSE_CONV, translate_transposed_conv, "int8, 16x8, float32, hybrid", "any stride"},
    {FULLY_CONNECTED, translate_dense, "int8, 16x8, float32, hybrid", "weights in the default format; they may be computed"},
    {BATCH_MATMUL, translate_matmul, "int8, int16, float32, hybrid", "batches broadcast; either input may be transposed"},
    {AVERAGE_POOL_2D, with<translate_pool, Pool::Kind::average>, "int8, int16, float32", ""},
    {MAX_POOL_2D, with<translate_pool, Pool::Kind::max>, "int8, int16, float32", ""},
    {L2_POOL_2D, with<translate_pool, Pool::Kind::l2>, "float32", ""},
    {RESIZE_NEAREST_NEIGHBOR, with<translate_resize, Resize::Kind::nearest>, "int8, int16, float32", ""},
    {RESIZE_BILINEAR, with<translate_resize, Resize::Kind::bilinear>, "int8, int16, float32", ""},

    // State

    // Control flow

    // Functions of two values
    {ADD, binary<Binary::Kind::add>, "int8", ""},
    {SUB, binary<Binary::Kind::sub>, "int8", ""},
    {MUL, binary<Binary::Kind::mul>, "int8", ""},
    {MINIMUM, binary<Binary::Kind::minimum>, "int8", ""},
    {MAXIMUM, binary<Binary::Kind::maximum>, "int8", ""},
    {PRELU, binary<Binary::Kind::prelu>, "int8", ""},

    // Functions of one value
    {RELU, unary<Unary::Kind::relu>, "int8", ""},
    {RELU6, unary<Unary::Kind::relu6>, "int8", ""},
    {LEAKY_RELU, unary<Unary::Kind::leaky_relu>, "int8", ""},
    {LOGISTIC, unary<Unary::Kind::logistic>, "int8", ""},
    {TANH, unary<Unary::Kind::tanh>, "int8", ""},
    {HARD_SWISH, unary<Unary::Kind::hard_swish>, "int8", ""},

    // Conversions
    {QUANTIZE, translate_convert, "float32, int8 or uint8, to int8 or uint8", ""},
    {DEQUANTIZE, translate_convert, "int8 or uint8, to float32", ""},
    {CAST, fold_cast, "int32, int64", "on constants and shapes"},

    // Along axes
    {SOFTMAX, translate_softmax, "int8", "any positive beta"},
    {MEAN, translate_mean, "int8", "any axes"},
    {REDUCE_PROD, fold_product, "int32, int64", "on constants and shapes"},

    // Indexing
    {GATHER, fold_gather, "int32, int64", "on constants and shapes"},
    {SHAPE, fold_shape, "any", "becomes a constant"},

    // Movement
    {RESHAPE, translate_reshape, "any", ""},
    {SQUEEZE, translate_squeeze, "any", ""},
    {EXPAND_DIMS, translate_expand, "any", ""},
    {TRANSPOSE, translate_transpose, "any", ""},
    {SLICE, translate_slice, "any", ""},
    {STRIDED_SLICE, translate_strided_slice, "any", "every mask, and negative strides"},
    {SPLIT, translate_split, "any", "", false},
    {SPLIT_V, translate_split_sizes, "any", "", false},
    {UNPACK, translate_unpack, "any", "", false},
    {PAD, translate_pad, "any", ""},
    {PADV2, translate_pad, "any", ""},
    {CONCATENATION, translate_concat, "any", "no fused activation"},
    {PACK, translate_pack, "any", ""},
};
// clang-format on

}  // namespace

std::span<const BuiltinOperator> builtin_operators() { return table; }

const BuiltinOperator& find_builtin(schema::Builtin code) {
  const auto* row = std::ranges::find(table, code, &BuiltinOperator::code);
  if (row == std::end(table)) fail(Fault::unsupported, "snugc has no such operator");
  return *row;
}

}  // namespace snugc::tflite
