#include "kernels/word_code.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/integers.h"

namespace snugc {
namespace {

constexpr int halfwords = 1 << 16;
constexpr size_t most_table_entries = 256;
constexpr size_t most_run_words = UINT16_MAX;

}  // namespace

std::optional<uint16_t> exact_half(uint32_t float_bits) {
  constexpr uint32_t bias_difference = 112U << 23;
  const uint32_t sign = float_bits >> 31 << 15, magnitude = float_bits & 0x7fffffff;
  const auto size = std::bit_cast<float>(magnitude);
  if (size >= 0x1p-14F && size < 0x1p16F && magnitude % (1 << 13) == 0)
    return sign | (magnitude - bias_difference) >> 13;
  const float steps = size * 0x1p24F;
  if (size < 0x1p-14F && steps == std::trunc(steps)) return sign | static_cast<uint32_t>(steps);
  return std::nullopt;
}

WordCode::WordCode(std::span<const int8_t> values, int8_t padding, std::span<const uint32_t> words)
    : indices_(halfwords, -1) {
  std::vector<int32_t> counts(halfwords);
  for (const uint32_t word : words) ++counts[word % halfwords];
  // Kernels store two weights as two bytes, as one number, or with one or both of them unsigned.
  using Pairing = int (*)(int low, int high);
  constexpr std::array<Pairing, 4> pairings = {
      [](int low, int high) { return 256 * high + (low & 255); },
      [](int low, int high) { return 256 * high + low; },
      [](int low, int high) { return 256 * high + low + 128; },
      [](int low, int high) { return 256 * (high + 128) + low + 128; }};
  int64_t most_uses = -1;
  for (const Pairing pairing : pairings) {
    std::vector<uint16_t> pairs;
    int64_t uses = 0;
    for (const int8_t high : values) {
      for (const int8_t low : values) uses += counts[pairs.emplace_back(pairing(low, high))];
    }
    if (uses > std::exchange(most_uses, std::max(most_uses, uses))) table_ = std::move(pairs);
  }
  for (const int byte : {0, padding & 255}) {
    if (table_.size() < most_table_entries && std::ranges::count(table_, 257 * byte) == 0)
      table_.push_back(257 * byte);
  }
  for (size_t index = 0; index < table_.size(); ++index)
    indices_[table_[index]] = static_cast<int16_t>(index);
}

std::optional<uint16_t> WordCode::code_of(uint32_t word) const {
  if (indices_.empty()) return exact_half(word);
  const int low = indices_[word % halfwords], high = indices_[word / halfwords];
  return low < 0 || high < 0 ? std::nullopt : std::optional<uint16_t>(low | high << 8);
}

void WordCode::append_runs(std::span<const uint32_t> words, std::span<const Words> numbers,
                           CodedStream& stream) const {
  std::vector<int64_t> number_bytes(words.size());
  for (const Words& run : numbers)
    std::fill_n(&number_bytes[run.offset_bytes / 4], ceil_div(run.bytes, 4), run.word_bytes);
  const auto code_at = [&](size_t at) {
    return at >= words.size() || (number_bytes[at] > 0 && !indices_.empty()) ? std::nullopt
                                                                             : code_of(words[at]);
  };
  // A new run takes as many bytes as two codes save.
  const auto starts_run = [&](size_t at) { return code_at(at) && code_at(at + 1) && code_at(at + 2); };
  std::vector<uint16_t>& out = stream.halfwords;
  for (size_t at = 0; at < words.size();) {
    const size_t head = out.size();
    out.insert(out.end(), {0, 0});
    for (std::optional<uint16_t> code; out[head] < most_run_words && (code = code_at(at)); ++at) {
      out.push_back(*code);
      ++out[head];
    }
    for (; at < words.size() && out[head + 1] < most_run_words && !starts_run(at); ++at) {
      if (number_bytes[at] > 0) stream.numbers.push_back({2 * std::ssize(out), 4, number_bytes[at]});
      out.insert(out.end(), {static_cast<uint16_t>(words[at]), static_cast<uint16_t>(words[at] >> 16)});
      ++out[head + 1];
    }
  }
  out.insert(out.end(), {0, 0});
}

}  // namespace snugc
