// Each translator gives the outputs of one kind of node. The other functions are the steps that they share.
#pragma once

#include <functional>

#include "import/onnx/call.h"

namespace snugc::onnx {

// windows.cc
Value convolve(Call& call, const Value& image, const Value& weights, const std::optional<Value>& bias);
Value average_pool(Call& call, const Value& image);
Value global_average_pool(const Value& image);
Values translate_conv(Call& call);
Values translate_transposed_conv(Call& call);
Values translate_average_pool(Call& call);
Values translate_max_pool(Call& call);
Values translate_norm_pool(Call& call);
Values translate_global_average_pool(Call& call);
Values translate_global_max_pool(Call& call);
Values translate_resize(Call& call);
Values translate_global_norm_pool(Call& call);

// grids.cc
Values translate_grid_sample(Call& call);

// spectra.cc
enum class Taper { hann, hamming, blackman };
Values translate_window(Call& call, Taper taper);
Values translate_stft(Call& call);
Values translate_dft(Call& call);

// layers.cc
Value gemm(Call& call, const Value& a, const Value& b, const std::optional<Value>& c);
Values translate_gemm(Call& call);
Values translate_matmul(Call& call);
Values translate_einsum(Call& call);
Values translate_batch_norm(Call& call);
Values translate_instance_norm(Call& call);
Values translate_group_norm(Call& call);
Values translate_layer_norm(Call& call, Normalize::Kind kind);
Values translate_mean_variance_norm(Call& call);
Values translate_lp_norm(Call& call);
Values translate_local_response_norm(Call& call);
Values translate_attention(Call& call);
Values translate_rotary_embedding(Call& call);

// recurrent.cc
Values translate_recurrent(Call& call, Recurrent::Kind kind);

// selection.cc
Values translate_top_k(Call& call);
Values translate_suppression(Call& call);

// classical.cc
Values translate_scaler(Call& call);
Values translate_normalizer(Call& call);
Values translate_binarizer(Call& call);
Values translate_imputer(Call& call);
Values translate_linear_regressor(Call& call);
Values translate_linear_classifier(Call& call);
Values translate_feature_extractor(Call& call);
Values translate_zip_map(Call& call);

// quantized.cc
// For an operator that only picks among its input's elements, and so can take integers as the reals that they
// stand for.
Value as_floats(const Value& value, const std::function<Value(const Value&)>& pick);
Values translate_quantize(Call& call);
Values translate_dequantize(Call& call);
Values translate_quantized_conv(Call& call);
Values translate_quantized_matmul(Call& call);
Values translate_quantized_gemm(Call& call);
Values translate_quantized_binary(Call& call, Binary::Kind kind);
Values translate_quantized_unary(Call& call, Unary::Kind kind);
Values translate_quantized_average_pool(Call& call);
Values translate_quantized_global_average_pool(Call& call);
Values translate_quantized_softmax(Call& call);
Values translate_quantized_concat(Call& call);
Values translate_quantized_where(Call& call);
Values translate_dynamic_lstm(Call& call);

// arithmetic.cc
enum class Reduction { sum, product, maximum, minimum, mean, l1, l2, sum_square, log_sum, log_sum_exp };
Value power(const Value& base, double exponent);
Value softmax(const Value& value, int64_t axis, int64_t opset, bool logarithm);
Values translate_unary(Call& call, Unary::Kind kind);
Values translate_binary(Call& call, Binary::Kind kind);
Values translate_variadic(Call& call, Binary::Kind kind);
Values translate_mean_of_inputs(Call& call);
Values translate_mod(Call& call);
Values translate_pow(Call& call);
Values translate_where(Call& call);
Values translate_cast(Call& call);
Values translate_cast_like(Call& call);
Values translate_clip(Call& call);
Values translate_relu(Call& call);
Values translate_leaky_relu(Call& call);
Values translate_elu(Call& call);
Values translate_selu(Call& call);
Values translate_celu(Call& call);
Values translate_thresholded_relu(Call& call);
Values translate_shrink(Call& call);
Values translate_hard_sigmoid(Call& call);
Values translate_softsign(Call& call);
Values translate_mish(Call& call);
Values translate_gelu(Call& call);
Values translate_swish(Call& call);
Values translate_gated_gelu(Call& call);
Values translate_gated_swish(Call& call);
Values translate_tan(Call& call);
Values translate_asin(Call& call);
Values translate_acos(Call& call);
Values translate_atanh(Call& call);
Values translate_log1p(Call& call);
Values translate_expm1(Call& call);
Values translate_cosh(Call& call);
Values translate_sinh(Call& call);
Values translate_is_nan(Call& call);
Values translate_is_inf(Call& call);
Values translate_reduce(Call& call, Reduction reduction);
Values translate_arg_extreme(Call& call, bool largest);
Values translate_cumulative_sum(Call& call);
Values translate_softmax(Call& call, bool logarithm);
Values translate_hardmax(Call& call);
Values translate_one_hot(Call& call);
Values translate_triangle(Call& call);

// movement.cc
// `count` int64 values.
Value range(Builder& builder, int64_t start, int64_t count, int64_t step);
// For each place in a matrix, how its column compares with its row plus `shift`.
Value compare_with_diagonal(Builder& builder, Binary::Kind comparison, int64_t rows, int64_t columns,
                            int64_t shift);
// With `extent` added to those that are negative.
Value from_start(const Value& indices, int64_t extent);
// With the axes from this one on made one.
Value flattened_from(const Value& value, int axis);
Values translate_constant(Call& call);
Values translate_constant_of_shape(Call& call);
Values translate_range(Call& call);
Values translate_eye(Call& call);
Values translate_shape(Call& call);
Values translate_size(Call& call);
Values translate_identity(Call& call);
Values translate_dropout(Call& call);
Values translate_reshape(Call& call);
Values translate_flatten(Call& call);
Values translate_squeeze(Call& call);
Values translate_unsqueeze(Call& call);
Values translate_transpose(Call& call);
Values translate_depth_to_space(Call& call);
Values translate_space_to_depth(Call& call);
Values translate_expand(Call& call);
Values translate_tile(Call& call);
Values translate_slice(Call& call);
Values translate_split(Call& call);
Values translate_concat(Call& call);
Values translate_pad(Call& call);
Values translate_gather(Call& call);
Values translate_gather_elements(Call& call);
Values translate_gather_nd(Call& call);
Values translate_scatter_elements(Call& call);
Values translate_scatter_nd(Call& call);

// control.cc
Values translate_if(Call& call);
Values translate_loop(Call& call);
Values translate_scan(Call& call);
Values translate_function(Call& call, const Function& function);
Values translate_custom(Call& call);

}  // namespace snugc::onnx
