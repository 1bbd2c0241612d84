// A whole tensor as numbers of one type to compute with, and back.
#pragma once

#include <vector>

#include "ops/elements.h"

namespace snugc {

template <typename Number>
std::vector<Number> numbers_of(DType type, const Bytes& bytes) {
  std::vector<Number> numbers(bytes.size() / element_bytes(type));
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = type == DType::float32 ? static_cast<Number>(element_at<float>(bytes, i))
                                        : static_cast<Number>(integer_at(bytes, type, i));
  }
  return numbers;
}

// Floats for a tensor of floats, and otherwise integers.
template <typename Number>
Bytes bytes_of(const Tensor& tensor, const std::vector<Number>& numbers) {
  return generate_elements(tensor, [&](int64_t index) { return numbers[index]; });
}

}  // namespace snugc
