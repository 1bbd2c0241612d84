// A kernel's packed weights as a stream in which most words take two bytes. It knows no kernel's layout:
// whatever word has no code, such as a bias, is stored as it is.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/constant.h"

namespace snugc {

// The float16 that is exactly this finite float, if there is one.
std::optional<uint16_t> exact_half(uint32_t float_bits);

struct CodedStream {
  std::vector<uint16_t> halfwords;
  std::vector<Words> numbers;  // among the words that are stored as they are
};

class WordCode {
 public:
  // For floats.
  WordCode() = default;
  // Each half of a word is two of the values, paired as suits `words`, or else two bytes of padding. Layers
  // with the same values get the same table.
  WordCode(std::span<const int8_t> values, int8_t padding, std::span<const uint32_t> words);

  const std::vector<uint16_t>& table() const { return table_; }

  // As snug_unpack_slice() reads them. `numbers` are those in the CPU's byte order, which pairs of bytes
  // cannot make.
  void append_runs(std::span<const uint32_t> words, std::span<const Words> numbers,
                   CodedStream& stream) const;

 private:
  std::optional<uint16_t> code_of(uint32_t word) const;

  std::vector<uint16_t> table_;
  std::vector<int16_t> indices_;  // by halfword, or -1
};

}  // namespace snugc
