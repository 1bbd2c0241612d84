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
    {CONV_3D, translate_volume_conv, "float32", "any stride and dilation"},
    {FULLY_CONNECTED, translate_dense, "int8, 16x8, float32, hybrid", "weights in the default format; they may be computed"},
    {BATCH_MATMUL, translate_matmul, "int8, int16, float32, hybrid", "batches broadcast; either input may be transposed"},
    {AVERAGE_POOL_2D, with<translate_pool, Pool::Kind::average>, "int8, int16, float32", ""},
    {MAX_POOL_2D, with<translate_pool, Pool::Kind::max>, "int8, int16, float32", ""},
    {L2_POOL_2D, with<translate_pool, Pool::Kind::l2>, "float32", ""},
    {RESIZE_NEAREST_NEIGHBOR, with<translate_resize, Resize::Kind::nearest>, "int8, int16, float32", ""},
    {RESIZE_BILINEAR, with<translate_resize, Resize::Kind::bilinear>, "int8, int16, float32", ""},

    // State
    {UNIDIRECTIONAL_SEQUENCE_LSTM, translate_lstm, "int8, int16, float32", "no peepholes, projection, layer normalisation or coupled gates"},
    {SVDF, translate_svdf, "int8, float32", "an int8 layer's history is int8 or int16"},
    {VAR_HANDLE, translate_handle, "any", ""},
    {READ_VARIABLE, translate_read, "any", ""},
    {ASSIGN_VARIABLE, translate_assign, "any", "a variable keeps its type and size", false},
    {CALL_ONCE, translate_call_once, "any", "runs while compiling", false},

    // Control flow
    {IF, translate_if, "any", "both branches give the same sizes, or the condition is constant", false},
    {WHILE, translate_while, "any", "sizes do not change", false},
    {STABLEHLO_COMPOSITE, translate_composite, "any", "by its decomposition", false},

    // Lists of tensors, in which loops collect their steps
    {CUSTOM, translate_new_list, "any", "a free axis of its items is the batch", true, "FlexTensorListReserve"},
    {CUSTOM, translate_list_view, "any", "", true, "FlexTensorListFromTensor"},
    {CUSTOM, translate_list_view, "any", "", true, "FlexTensorListStack"},
    {CUSTOM, translate_get_item, "any", "", true, "FlexTensorListGetItem"},
    {CUSTOM, translate_set_item, "any", "", true, "FlexTensorListSetItem"},

    // The ends of detectors
    {TOPK_V2, translate_top_k, "int8, int16, int32, float32", "", false},
    {NON_MAX_SUPPRESSION_V4, translate_suppression, "float32", "", false},
    {NON_MAX_SUPPRESSION_V5, translate_suppression, "float32", "not soft", false},
    {CUSTOM, translate_detections, "int8, float32", "`max_classes_per_detection` is 1", false, "TFLite_Detection_PostProcess"},

    // Spectra
    {RFFT2D, translate_fourier, "complex64", "from float32"},
    {COMPLEX_ABS, translate_magnitude, "complex64", ""},
    {REAL, with<translate_complex_part, 0>, "complex64", ""},
    {IMAG, with<translate_complex_part, 1>, "complex64", ""},

    // Audio front ends
    {CUSTOM, translate_framer, "int16", "", false, "SignalFramer"},
    {CUSTOM, translate_window, "int16", "a constant window", true, "SignalWindow"},
    {CUSTOM, translate_auto_scale, "int16", "", false, "SignalFftAutoScale"},
    {CUSTOM, translate_real_fft, "int16, int32, float32", "an even length; for integers, with no prime factor above 5", true, "SignalRfft"},
    {CUSTOM, translate_inverse_fft, "int16, int32, float32", "the same", true, "SignalIrfft"},
    {CUSTOM, translate_energy, "int16 to uint32", "", true, "SignalEnergy"},
    {CUSTOM, translate_filter_bank, "uint32 to uint64", "constant tables; no negative weight", true, "SignalFilterBank"},
    {CUSTOM, translate_square_root, "uint64 to uint32", "", true, "SignalFilterBankSquareRoot"},
    {CUSTOM, translate_spectral_subtraction, "uint32", "", false, "SignalFilterBankSpectralSubtraction"},
    {CUSTOM, translate_gain_control, "uint32", "a constant table", true, "SignalPCAN"},
    {CUSTOM, translate_scaled_log, "uint32 to int16", "", true, "SignalFilterBankLog"},
    {CUSTOM, translate_stacker, "int16", "", false, "SignalStacker"},
    {CUSTOM, translate_delay, "int16", "", true, "SignalDelay"},
    {CUSTOM, translate_overlap_add, "int16, float32", "", true, "SignalOverlapAdd"},

    // Compressed constants
    {CUSTOM, translate_decode, "any", "of constants, by lookup tables", false, "TFLM_DECODE"},

    // The user's own. It takes any name, so it comes after those that snugc has.
    {CUSTOM, translate_custom, "any", "any other, with `--custom-ops`", false},

    // Functions of two values
    {ADD, binary<Binary::Kind::add>, "int8, int16, float32, integers", ""},
    {SUB, binary<Binary::Kind::sub>, "int8, int16, float32, integers", ""},
    {MUL, binary<Binary::Kind::mul>, "int8, int16, float32, integers", ""},
    {DIV, binary<Binary::Kind::div>, "int8, float32, integers", ""},
    {MINIMUM, binary<Binary::Kind::minimum>, "int8, int16, float32, integers", ""},
    {MAXIMUM, binary<Binary::Kind::maximum>, "int8, int16, float32, integers", ""},
    {SQUARED_DIFFERENCE, binary<Binary::Kind::squared_difference>, "int8, int16, float32, integers", ""},
    {PRELU, binary<Binary::Kind::prelu>, "int8, int16, float32", "the slope of int16 may be int8"},
    {POW, binary<Binary::Kind::pow>, "float32, integers", ""},
    {ATAN2, translate_angle, "float32", ""},
    {FLOOR_DIV, binary<Binary::Kind::floor_div>, "float32, integers", ""},
    {FLOOR_MOD, binary<Binary::Kind::floor_mod>, "float32, integers", ""},
    {EQUAL, binary<Binary::Kind::equal>, "any", ""},
    {NOT_EQUAL, binary<Binary::Kind::not_equal>, "any", ""},
    {LESS, binary<Binary::Kind::less>, "any", ""},
    {LESS_EQUAL, binary<Binary::Kind::less_equal>, "any", ""},
    {GREATER, binary<Binary::Kind::greater>, "any", ""},
    {GREATER_EQUAL, binary<Binary::Kind::greater_equal>, "any", ""},
    {LOGICAL_AND, binary<Binary::Kind::logical_and>, "bool", ""},
    {LOGICAL_OR, binary<Binary::Kind::logical_or>, "bool", ""},
    {ADD_N, translate_add_all, "int8, float32, integers", ""},
    {SELECT, translate_select, "any", ""},
    {SELECT_V2, translate_select, "any", ""},

    // Functions of one value
    {RELU, unary<Unary::Kind::relu>, "int8, int16, float32, integers", ""},
    {RELU6, unary<Unary::Kind::relu6>, "int8, int16, float32, integers", ""},
    {RELU_N1_TO_1, with<translate_clip, -1, 1>, "int8, int16, float32, integers", ""},
    {RELU_0_TO_1, with<translate_clip, 0, 1>, "int8, int16, float32, integers", ""},
    {LEAKY_RELU, unary<Unary::Kind::leaky_relu>, "int8, int16, float32", ""},
    {LOGISTIC, unary<Unary::Kind::logistic>, "int8, int16, float32", ""},
    {TANH, unary<Unary::Kind::tanh>, "int8, int16, float32", ""},
    {HARD_SWISH, unary<Unary::Kind::hard_swish>, "int8, int16, float32", ""},
    {ELU, unary<Unary::Kind::elu>, "int8, int16, float32", ""},
    {GELU, unary<Unary::Kind::gelu>, "int8, int16, float32", "exact or approximate"},
    {EXP, unary<Unary::Kind::exp>, "int8, int16, float32", ""},
    {LOG, unary<Unary::Kind::log>, "int8, float32", ""},
    {SQRT, unary<Unary::Kind::sqrt>, "int8, float32", ""},
    {RSQRT, unary<Unary::Kind::rsqrt>, "int8, int16, float32", ""},
    {SIN, unary<Unary::Kind::sin>, "int8, float32", ""},
    {COS, unary<Unary::Kind::cos>, "int8, float32", ""},
    {ABS, unary<Unary::Kind::abs>, "int8, int16, float32, integers", ""},
    {NEG, unary<Unary::Kind::negate>, "int8, float32, integers", ""},
    {SQUARE, unary<Unary::Kind::square>, "int8, float32, integers", ""},
    {SIGN, unary<Unary::Kind::sign>, "int8, float32, integers", ""},
    {CEIL, unary<Unary::Kind::ceil>, "int8, float32, integers", ""},
    {FLOOR, unary<Unary::Kind::floor>, "int8, float32, integers", ""},
    {ROUND, unary<Unary::Kind::round>, "int8, float32, integers", ""},
    {LOGICAL_NOT, unary<Unary::Kind::logical_not>, "bool", ""},

    // Conversions
    {QUANTIZE, translate_convert, "int8, uint8, int16, int32, float32", "to any of these but float32; float32 not to int32"},
    {DEQUANTIZE, translate_convert, "int8, uint8, int16, int32", "to float32; a constant may be float16"},
    {CAST, translate_cast, "any", "of stored values"},
    {DENSIFY, translate_densify, "any", "zeros take flash as other weights do"},

    // Along axes
    {SOFTMAX, translate_softmax, "int8, int16, float32", "any positive beta; int8 also to int16"},
    {LOG_SOFTMAX, translate_log_softmax, "int8, float32", ""},
    {L2_NORMALIZATION, translate_l2_norm, "int8, float32", ""},
    {MEAN, translate_mean, "int8, int16, float32, integers", "any axes"},
    {SUM, with<translate_reduce, Reduce::Kind::sum>, "int8, int16, float32, integers", "any axes"},
    {REDUCE_PROD, with<translate_reduce, Reduce::Kind::product>, "float32, integers", "any axes"},
    {REDUCE_MAX, with<translate_reduce, Reduce::Kind::maximum>, "any", "any axes"},
    {REDUCE_MIN, with<translate_reduce, Reduce::Kind::minimum>, "any", "any axes"},
    {REDUCE_ANY, with<translate_reduce, Reduce::Kind::maximum>, "bool", "any axes"},
    {REDUCE_ALL, with<translate_reduce, Reduce::Kind::minimum>, "bool", "any axes"},
    {ARG_MAX, with<translate_arg_extreme, true>, "any", ""},
    {ARG_MIN, with<translate_arg_extreme, false>, "any", ""},
    {CUMSUM, translate_cumulative_sum, "int8, float32, integers", ""},

    // Indexing
    {GATHER, translate_gather, "any", "any axis and batch axes"},
    {GATHER_ND, translate_gather_nd, "any", ""},
    {EMBEDDING_LOOKUP, translate_embedding, "any, hybrid", ""},
    {DYNAMIC_UPDATE_SLICE, translate_update_slice, "any", ""},
    {ONE_HOT, translate_one_hot, "any", ""},

    // Shapes
    {SHAPE, fold_shape, "any", "becomes a constant"},
    {RANK, fold_rank, "any", "becomes a constant"},
    {ZEROS_LIKE, fold_zeros, "any", "becomes a constant"},
    {BROADCAST_ARGS, fold_broadcast_shape, "int32, int64", "of constants"},
    {RANGE, fold_range, "float32, int32, int64", "of constants"},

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
    {MIRROR_PAD, translate_pad, "any", ""},
    {CONCATENATION, translate_concat, "any", "no fused activation"},
    {PACK, translate_pack, "any", ""},
    {REVERSE_V2, translate_reverse, "any", ""},
    {SPACE_TO_DEPTH, translate_space_to_depth, "any", ""},
    {DEPTH_TO_SPACE, translate_depth_to_space, "any", ""},
    {SPACE_TO_BATCH_ND, translate_space_to_batch, "any", "around a convolution, it becomes dilation"},
    {BATCH_TO_SPACE_ND, translate_batch_to_space, "any", ""},
    {BROADCAST_TO, translate_broadcast, "any", ""},
    {FILL, translate_fill, "any", ""},
    {TILE, translate_tile, "any", ""},
};
// clang-format on

}  // namespace

std::span<const BuiltinOperator> builtin_operators() { return table; }

const BuiltinOperator& find_builtin(const Operation& operation) {
  const auto* row = std::ranges::find_if(table, [&](const BuiltinOperator& each) {
    return each.code == operation.code &&
           (each.custom_name.empty() || each.custom_name == operation.custom_name);
  });
  if (row == std::end(table)) fail(Fault::unsupported, "snugc has no such operator");
  return *row;
}

}  // namespace snugc::tflite
