// A tensor's bytes as numbers of one type to compute with, and back. For src/ops alone.
#pragma once

#include <cstring>
#include <vector>

#include "ops/ops.h"

namespace snugc::ops {

// Calls `visit` with a zero of the type that stores an element.
template <typename Visit>
void with_stored_type(DType type, Visit visit) {
  switch (type) {
    case DType::int8: return visit(int8_t{});
    case DType::uint8:
    case DType::boolean: return visit(uint8_t{});
    case DType::int16: return visit(int16_t{});
    case DType::int32: return visit(int32_t{});
    case DType::int64: return visit(int64_t{});
    case DType::float32: return visit(float{});
  }
}

template <typename Number>
std::vector<Number> numbers_of(DType type, const Bytes& bytes) {
  std::vector<Number> numbers(bytes.size() / element_bytes(type));
  with_stored_type(type, [&](auto stored) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
      numbers[i] = static_cast<Number>(+stored);
    }
  });
  return numbers;
}

// Every number fits the type.
template <typename Number>
Bytes bytes_of(DType type, const std::vector<Number>& numbers) {
  Bytes bytes(numbers.size() * element_bytes(type));
  with_stored_type(type, [&](auto stored) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      stored = static_cast<decltype(stored)>(numbers[i]);
      std::memcpy(&bytes[i * sizeof stored], &stored, sizeof stored);
    }
  });
  return bytes;
}

}  // namespace snugc::ops
