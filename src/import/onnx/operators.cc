#include "import/onnx/operators.h"

#include <algorithm>

#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

template <auto translate, auto... arguments>
Values with(Call& call) {
  return translate(call, arguments...);
}

using B = Binary::Kind;
using U = Unary::Kind;
using enum Role;

template <B kind>
constexpr auto of_two = with<translate_binary, kind>;
template <U kind>
constexpr auto of_one = with<translate_unary, kind>;
template <Reduction reduction>
constexpr auto reduces = with<translate_reduce, reduction>;

constexpr std::string_view any = "any";
constexpr std::string_view floats = "float32";
constexpr std::string_view numbers = "float32, int32, int64";
constexpr std::string_view bytes = "int8, uint8";
constexpr std::string_view booleans = "bool";

// clang-format off
constexpr OperatorEntry table[] = {  // NOLINT(*-avoid-c-arrays): the rows give its length
    // Windows
    {"Conv", translate_conv, floats, "1-D, 2-D, and 3-D without groups; constant weights", window},
    {"ConvTranspose", translate_transposed_conv, floats, "1-D and 2-D; constant weights", window},
    {"AveragePool", translate_average_pool, floats, "1-D to 3-D", window},
    {"MaxPool", translate_max_pool, "float32, int8, uint8", "1-D to 3-D; no indices", window},
    {"LpPool", translate_norm_pool, floats, "1-D to 3-D", window},
    {"GlobalAveragePool", translate_global_average_pool, floats, ""},
    {"GlobalMaxPool", translate_global_max_pool, floats, ""},
    {"GlobalLpPool", translate_global_norm_pool, floats, ""},
    {"Resize", translate_resize, "float32, int8, uint8", "nearest, or linear or cubic on floats; no crop or antialias", any_layout},
    {"Upsample", translate_resize, "float32, int8, uint8", "nearest, or linear on floats", any_layout},
    {"GridSample", translate_grid_sample, floats, "2-D; linear or nearest; no reflection"},

    // Spectra
    {"HannWindow", with<translate_window, Taper::hann>, floats, "becomes a constant"},
    {"HammingWindow", with<translate_window, Taper::hamming>, floats, "becomes a constant"},
    {"BlackmanWindow", with<translate_window, Taper::blackman>, floats, "becomes a constant"},
    {"STFT", translate_stft, floats, ""},
    {"DFT", translate_dft, floats, ""},

    // Layers
    {"Gemm", translate_gemm, floats, ""},
    {"MatMul", translate_matmul, floats, ""},
    {"Einsum", translate_einsum, floats, "no diagonals"},
    {"Attention", translate_attention, floats, "no window, `nonpad_kv_seqlen` or `qk_matmul_output`"},
    {"RotaryEmbedding", translate_rotary_embedding, floats, ""},
    {"LSTM", with<translate_recurrent, Recurrent::Kind::lstm>, floats, "Tanh or Relu; whole sequences; no peepholes or clip"},
    {"GRU", with<translate_recurrent, Recurrent::Kind::gru>, floats, "Tanh or Relu; whole sequences; no clip"},
    {"RNN", with<translate_recurrent, Recurrent::Kind::rnn>, floats, "Tanh or Relu; whole sequences; no clip"},

    // Normalisations
    {"BatchNormalization", translate_batch_norm, floats, "not in training", any_layout},
    {"InstanceNormalization", translate_instance_norm, floats, "", any_layout},
    {"GroupNormalization", translate_group_norm, floats, "", any_layout},
    {"LayerNormalization", with<translate_layer_norm, Normalize::Kind::layer>, floats, ""},
    {"RMSNormalization", with<translate_layer_norm, Normalize::Kind::rms>, floats, ""},
    {"MeanVarianceNormalization", translate_mean_variance_norm, floats, "", any_layout},
    {"LpNormalization", translate_lp_norm, floats, ""},
    {"LRN", translate_local_response_norm, floats, "", any_layout},
    {"Softmax", with<translate_softmax, false>, floats, ""},
    {"LogSoftmax", with<translate_softmax, true>, floats, ""},
    {"Hardmax", translate_hardmax, floats, ""},

    // Quantisation
    {"QuantizeLinear", translate_quantize, "int8, uint8, int16", "by tensor, axis or block; 4 bits inside the model", any_layout},
    {"DequantizeLinear", translate_dequantize, "int8, uint8, int16, int32", "by tensor, axis or block; 4 bits inside the model", any_layout},
    {"QLinearConv", translate_quantized_conv, bytes, "1-D and 2-D; constant weights", window},
    {"QLinearMatMul", translate_quantized_matmul, bytes, ""},
    {"com.microsoft.QuantizeLinear", translate_quantize, "int8, uint8, int16", "", any_layout},
    {"com.microsoft.DequantizeLinear", translate_dequantize, "int8, uint8, int16, int32", "", any_layout},
    {"com.microsoft.DynamicQuantizeLSTM", translate_dynamic_lstm, floats, "as `LSTM`, with its weights in float32"},
    {"com.microsoft.QGemm", translate_quantized_gemm, bytes, ""},
    {"com.microsoft.QLinearAdd", with<translate_quantized_binary, B::add>, bytes, "", any_layout},
    {"com.microsoft.QLinearMul", with<translate_quantized_binary, B::mul>, bytes, "", any_layout},
    {"com.microsoft.QLinearSigmoid", with<translate_quantized_unary, U::logistic>, bytes, "", any_layout},
    {"com.microsoft.QLinearLeakyRelu", with<translate_quantized_unary, U::leaky_relu>, bytes, "", any_layout},
    {"com.microsoft.QLinearAveragePool", translate_quantized_average_pool, bytes, "1-D and 2-D"},
    {"com.microsoft.QLinearGlobalAveragePool", translate_quantized_global_average_pool, bytes, ""},
    {"com.microsoft.QLinearSoftmax", translate_quantized_softmax, bytes, ""},
    {"com.microsoft.QLinearConcat", translate_quantized_concat, bytes, "", any_layout},
    {"com.microsoft.QLinearWhere", translate_quantized_where, bytes, "", any_layout},

    // Functions of several values
    {"Add", of_two<B::add>, numbers, "", any_layout},
    {"Sub", of_two<B::sub>, numbers, "", any_layout},
    {"Mul", of_two<B::mul>, numbers, "", any_layout},
    {"Div", of_two<B::div>, numbers, "", any_layout},
    {"Mod", translate_mod, numbers, "", any_layout},
    {"Pow", translate_pow, floats, "", any_layout},
    {"Sum", with<translate_variadic, B::add>, floats, "", any_layout},
    {"Mean", translate_mean_of_inputs, floats, "", any_layout},
    {"Min", with<translate_variadic, B::minimum>, numbers, "", any_layout},
    {"Max", with<translate_variadic, B::maximum>, numbers, "", any_layout},
    {"PRelu", of_two<B::prelu>, floats, "", any_layout},
    {"GeGLU", translate_gated_gelu, floats, "", any_layout},
    {"SwiGLU", translate_gated_swish, floats, "", any_layout},
    {"Equal", of_two<B::equal>, "float32, int32, int64, bool", "", any_layout},
    {"Less", of_two<B::less>, numbers, "", any_layout},
    {"LessOrEqual", of_two<B::less_equal>, numbers, "", any_layout},
    {"Greater", of_two<B::greater>, numbers, "", any_layout},
    {"GreaterOrEqual", of_two<B::greater_equal>, numbers, "", any_layout},
    {"And", of_two<B::logical_and>, booleans, "", any_layout},
    {"Or", of_two<B::logical_or>, booleans, "", any_layout},
    {"Xor", of_two<B::logical_xor>, booleans, "", any_layout},
    {"Where", translate_where, any, "", any_layout},

    // Functions of one value
    {"Relu", translate_relu, numbers, "", any_layout},
    {"Clip", translate_clip, numbers, "", any_layout},
    {"LeakyRelu", translate_leaky_relu, floats, "", any_layout},
    {"ThresholdedRelu", translate_thresholded_relu, floats, "", any_layout},
    {"Shrink", translate_shrink, floats, "", any_layout},
    {"Elu", translate_elu, floats, "", any_layout},
    {"Selu", translate_selu, floats, "", any_layout},
    {"Celu", translate_celu, floats, "a positive alpha", any_layout},
    {"Gelu", translate_gelu, floats, "", any_layout},
    {"Sigmoid", of_one<U::logistic>, floats, "", any_layout},
    {"HardSigmoid", translate_hard_sigmoid, floats, "", any_layout},
    {"Swish", translate_swish, floats, "", any_layout},
    {"HardSwish", of_one<U::hard_swish>, floats, "", any_layout},
    {"Mish", translate_mish, floats, "", any_layout},
    {"Softplus", of_one<U::softplus>, floats, "", any_layout},
    {"Softsign", translate_softsign, floats, "", any_layout},
    {"Tanh", of_one<U::tanh>, floats, "", any_layout},
    {"Sinh", translate_sinh, floats, "", any_layout},
    {"Cosh", translate_cosh, floats, "", any_layout},
    {"Sin", of_one<U::sin>, floats, "", any_layout},
    {"Cos", of_one<U::cos>, floats, "", any_layout},
    {"Tan", translate_tan, floats, "", any_layout},
    {"Asin", translate_asin, floats, ""},
    {"Acos", translate_acos, floats, ""},
    {"Atan", of_one<U::atan>, floats, ""},
    {"Atanh", translate_atanh, floats, ""},
    {"Erf", of_one<U::erf>, floats, "", any_layout},
    {"Exp", of_one<U::exp>, floats, "", any_layout},
    {"Expm1", translate_expm1, floats, ""},
    {"Log", of_one<U::log>, floats, "", any_layout},
    {"Log1p", translate_log1p, floats, ""},
    {"Sqrt", of_one<U::sqrt>, floats, "", any_layout},
    {"Reciprocal", of_one<U::reciprocal>, floats, "", any_layout},
    {"Abs", of_one<U::abs>, numbers, "", any_layout},
    {"Neg", of_one<U::negate>, numbers, "", any_layout},
    {"Sign", of_one<U::sign>, numbers, "", any_layout},
    {"Ceil", of_one<U::ceil>, floats, "", any_layout},
    {"Floor", of_one<U::floor>, floats, "", any_layout},
    {"Round", of_one<U::round>, floats, "", any_layout},
    {"IsNaN", translate_is_nan, floats, "", any_layout},
    {"IsInf", translate_is_inf, floats, "", any_layout},
    {"Not", of_one<U::logical_not>, booleans, "", any_layout},
    {"Cast", translate_cast, any, "", any_layout},
    {"CastLike", translate_cast_like, any, "", any_layout},

    // Reductions
    {"ReduceSum", reduces<Reduction::sum>, numbers, ""},
    {"ReduceProd", reduces<Reduction::product>, numbers, ""},
    {"ReduceMax", reduces<Reduction::maximum>, "float32, int32, int64, bool", ""},
    {"ReduceMin", reduces<Reduction::minimum>, "float32, int32, int64, bool", ""},
    {"ReduceMean", reduces<Reduction::mean>, floats, ""},
    {"ReduceL1", reduces<Reduction::l1>, numbers, ""},
    {"ReduceL2", reduces<Reduction::l2>, floats, ""},
    {"ReduceSumSquare", reduces<Reduction::sum_square>, numbers, ""},
    {"ReduceLogSum", reduces<Reduction::log_sum>, floats, ""},
    {"ReduceLogSumExp", reduces<Reduction::log_sum_exp>, floats, ""},
    {"ArgMax", with<translate_arg_extreme, true>, numbers, ""},
    {"ArgMin", with<translate_arg_extreme, false>, numbers, ""},
    {"CumSum", translate_cumulative_sum, numbers, ""},

    // Movement
    {"Identity", translate_identity, any, "", any_layout},
    {"Dropout", translate_dropout, floats, "not in training", any_layout},
    {"Reshape", translate_reshape, any, ""},
    {"Flatten", translate_flatten, any, ""},
    {"Squeeze", translate_squeeze, any, ""},
    {"Unsqueeze", translate_unsqueeze, any, ""},
    {"Transpose", translate_transpose, any, ""},
    {"DepthToSpace", translate_depth_to_space, any, ""},
    {"SpaceToDepth", translate_space_to_depth, any, "", any_layout},
    {"Expand", translate_expand, any, ""},
    {"Tile", translate_tile, any, ""},
    {"Slice", translate_slice, any, "", any_layout},
    {"Split", translate_split, any, "", any_layout},
    {"Concat", translate_concat, any, "", any_layout},
    {"Pad", translate_pad, any, "a constant fill", any_layout},
    {"Trilu", translate_triangle, any, ""},
    {"Gather", translate_gather, any, ""},
    {"GatherElements", translate_gather_elements, any, ""},
    {"GatherND", translate_gather_nd, any, ""},
    {"Scatter", translate_scatter_elements, any, ""},
    {"ScatterElements", translate_scatter_elements, any, "no reduction"},
    {"ScatterND", translate_scatter_nd, any, "no reduction"},
    {"OneHot", translate_one_hot, any, ""},

    // The ends of detectors
    {"TopK", translate_top_k, "float32, int8, uint8, int16, int32", ""},
    {"NonMaxSuppression", translate_suppression, floats, "constant limits; rows that are left over hold -1"},

    // Classical models
    {"ai.onnx.ml.Scaler", translate_scaler, numbers, ""},
    {"ai.onnx.ml.Normalizer", translate_normalizer, numbers, ""},
    {"ai.onnx.ml.Binarizer", translate_binarizer, floats, ""},
    {"ai.onnx.ml.Imputer", translate_imputer, floats, ""},
    {"ai.onnx.ml.LinearRegressor", translate_linear_regressor, numbers, ""},
    {"ai.onnx.ml.LinearClassifier", translate_linear_classifier, numbers, "labels that are numbers"},
    {"ai.onnx.ml.ArrayFeatureExtractor", translate_feature_extractor, any, ""},
    {"ai.onnx.ml.ZipMap", translate_zip_map, floats, "dropped: the scores stay a tensor"},

    // Constants
    {"Constant", translate_constant, any, "not sparse"},
    {"ConstantOfShape", translate_constant_of_shape, any, ""},
    {"Range", translate_range, "float32, int16, int32, int64", ""},
    {"EyeLike", translate_eye, any, ""},
    {"Shape", translate_shape, any, ""},
    {"Size", translate_size, any, ""},

    // Control flow
    {"If", translate_if, any, "branches that give the same shapes, or a constant condition"},
    {"Loop", translate_loop, any, "values that keep their shapes; scan outputs only if constants decide its turns"},
    {"Scan", translate_scan, any, "from opset 9 on"},
};
// clang-format on

}  // namespace

std::span<const OperatorEntry> operators() { return table; }

const OperatorEntry* find_operator(std::string_view name) {
  const auto* entry = std::ranges::find(table, name, &OperatorEntry::name);
  return entry == std::end(table) ? nullptr : entry;
}

}  // namespace snugc::onnx
