// Single elements of any type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "ops/fixed_point.h"
#include "ops/ops.h"

namespace snugc {

// What arithmetic a tensor takes. That of integers wraps; int32 and int64 take it even if they have a scale.
enum class Domain { real, quantized, integer, boolean };

inline Domain domain_of(const Tensor& tensor) {
  if (tensor.type == DType::float32) return Domain::real;
  if (tensor.type == DType::boolean) return Domain::boolean;
  const bool has_scales = !tensor.quantization.scales.empty();
  return has_scales && element_bytes(tensor.type) <= 2 ? Domain::quantized : Domain::integer;
}

// Of an integer type of at most 32 bits.
constexpr Clamp limits_of(DType type) {
  switch (type) {
    case DType::uint8: return {0, UINT8_MAX};
    case DType::int16: return {INT16_MIN, INT16_MAX};
    case DType::int32: return {INT32_MIN, INT32_MAX};
    default: return {};
  }
}

inline int32_t clamped(int64_t value, Clamp clamp) {
  return static_cast<int32_t>(std::clamp<int64_t>(value, clamp.min, clamp.max));
}

// Towards zero, and saturated to an integer type. NaN gives 0.
int64_t truncated(float real, DType type);

template <typename T>
T element_at(const Bytes& bytes, int64_t index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

// Any byte but 0 is a true boolean, and reads as 1.
inline int64_t integer_at(const Bytes& bytes, DType type, int64_t index) {
  switch (type) {
    case DType::boolean: return bytes[index] != 0 ? 1 : 0;
    case DType::uint8: return bytes[index];
    case DType::int8: return element_at<int8_t>(bytes, index);
    case DType::int16: return element_at<int16_t>(bytes, index);
    case DType::uint32: return element_at<uint32_t>(bytes, index);
    case DType::uint64:
    case DType::int64: return element_at<int64_t>(bytes, index);
    default: return element_at<int32_t>(bytes, index);
  }
}

// The elements of `tensor`, from make(index). An integer keeps as many of its low bytes as fit.
template <typename Make>
Bytes generate_elements(const Tensor& tensor, Make make) {
  const int64_t size = element_bytes(tensor.type), count = element_count(tensor.shape);
  Bytes bytes(count * size);
  for (int64_t index = 0; index < count; ++index) {
    if constexpr (std::is_same_v<decltype(make(index)), float>) {
      const float value = make(index);
      std::memcpy(&bytes[index * size], &value, sizeof value);
    } else {
      const int64_t value = make(index);
      std::memcpy(&bytes[index * size], &value, size);
    }
  }
  return bytes;
}

inline int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

inline int64_t wrapping_product(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

}  // namespace snugc
