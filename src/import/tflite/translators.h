// Each of these adds what one kind of operation stands for to the graph.
#pragma once

#include "import/tflite/call.h"

namespace snugc::tflite {

// layers.cc
void translate_conv(const Call& call);
void translate_depthwise_conv(const Call& call);
void translate_transposed_conv(const Call& call);
void translate_dense(const Call& call);
void translate_matmul(const Call& call);
void translate_pool(const Call& call, Pool::Kind kind);
void translate_binary(const Call& call, Binary::Kind kind);
void translate_unary(const Call& call, Unary::Kind kind);
void translate_convert(const Call& call);
void translate_softmax(const Call& call);
void translate_mean(const Call& call);
void translate_resize(const Call& call, Resize::Kind kind);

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

// shapes.cc: arithmetic on shapes, which is done here and leaves no node.
void fold_shape(const Call& call);
void fold_binary(const Call& call, Binary::Kind kind);
void fold_gather(const Call& call);
void fold_product(const Call& call);
void fold_cast(const Call& call);

}  // namespace snugc::tflite
