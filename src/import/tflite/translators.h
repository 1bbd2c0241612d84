// Each of these adds what one kind of operation stands for to the graph.
#pragma once

#include "import/tflite/call.h"

namespace snugc::tflite {

// layers.cc
Activation to_activation(schema::Fused fused);
void translate_conv(const Call& call);
void translate_depthwise_conv(const Call& call);
void translate_transposed_conv(const Call& call);
void translate_volume_conv(const Call& call);
void translate_dense(const Call& call);
void translate_matmul(const Call& call);
void translate_pool(const Call& call, Pool::Kind kind);
void translate_resize(const Call& call, Resize::Kind kind);

// functions.cc
void translate_binary(const Call& call, Binary::Kind kind);
void translate_add_all(const Call& call);
void translate_select(const Call& call);
void translate_unary(const Call& call, Unary::Kind kind);
void translate_clip(const Call& call, int min, int max);
void translate_convert(const Call& call);
void translate_cast(const Call& call);
void translate_densify(const Call& call);
void translate_angle(const Call& call);
void translate_one_hot(const Call& call);
void translate_softmax(const Call& call);
void translate_log_softmax(const Call& call);
void translate_l2_norm(const Call& call);
void translate_mean(const Call& call);
void translate_reduce(const Call& call, Reduce::Kind kind);
void translate_arg_extreme(const Call& call, bool largest);
void translate_cumulative_sum(const Call& call);

// custom.cc
void translate_custom(const Call& call);
void translate_decode(const Call& call);

// batches.cc
void translate_space_to_batch(const Call& call);
void translate_batch_to_space(const Call& call);

// movement.cc
void translate_reshape(const Call& call);
void translate_squeeze(const Call& call);
void translate_expand(const Call& call);
void translate_transpose(const Call& call);
void translate_slice(const Call& call);
void translate_strided_slice(const Call& call);
void translate_split(const Call& call);
void translate_split_sizes(const Call& call);
void translate_unpack(const Call& call);
void translate_pad(const Call& call);
void translate_concat(const Call& call);
void translate_pack(const Call& call);
void translate_reverse(const Call& call);
void translate_space_to_depth(const Call& call);
void translate_depth_to_space(const Call& call);
void translate_broadcast(const Call& call);
void translate_fill(const Call& call);
void translate_tile(const Call& call);
void translate_gather(const Call& call);
void translate_gather_nd(const Call& call);
void translate_embedding(const Call& call);
void translate_update_slice(const Call& call);

// state.cc
void translate_handle(const Call& call);
void translate_read(const Call& call);
void translate_assign(const Call& call);
void translate_lstm(const Call& call);
void translate_svdf(const Call& call);

// control.cc
void translate_if(const Call& call);
void translate_while(const Call& call);
void translate_call_once(const Call& call);
void translate_composite(const Call& call);

// lists.cc
// Has each list that is rebuilt around a new item be updated at that item instead.
void update_lists_in_place(File& file);
void translate_new_list(const Call& call);
void translate_list_view(const Call& call);
void translate_get_item(const Call& call);
void translate_set_item(const Call& call);

// detection.cc
void translate_top_k(const Call& call);
void translate_suppression(const Call& call);
void translate_detections(const Call& call);

// spectra.cc
void translate_fourier(const Call& call);
void translate_magnitude(const Call& call);
void translate_complex_part(const Call& call, int part);
void translate_complex_view(const Call& call);

// signal.cc
void translate_framer(const Call& call);
void translate_window(const Call& call);
void translate_auto_scale(const Call& call);
void translate_real_fft(const Call& call);
void translate_inverse_fft(const Call& call);
void translate_energy(const Call& call);
void translate_filter_bank(const Call& call);
void translate_square_root(const Call& call);
void translate_spectral_subtraction(const Call& call);
void translate_gain_control(const Call& call);
void translate_scaled_log(const Call& call);
void translate_stacker(const Call& call);
void translate_delay(const Call& call);
void translate_overlap_add(const Call& call);

// shapes.cc: what is known while importing.
void fold_shape(const Call& call);
void fold_rank(const Call& call);
void fold_broadcast_shape(const Call& call);
void fold_range(const Call& call);
void fold_zeros(const Call& call);

}  // namespace snugc::tflite
