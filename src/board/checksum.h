#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace snugc {

// CRC-32, as the firmware works it out.
inline uint32_t checksum_of(std::span<const uint8_t> bytes, uint32_t so_far = 0) {
  static constexpr std::array<uint32_t, 256> table = [] {
    std::array<uint32_t, 256> entries{};
    for (uint32_t byte = 0; byte < entries.size(); ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) entries[byte] = entries[byte] >> 1 ^ (entries[byte] & 1) * 0xedb88320;
    }
    return entries;
  }();
  uint32_t sum = ~so_far;
  for (const uint8_t byte : bytes) sum = sum >> 8 ^ table[(sum ^ byte) & 0xff];
  return ~sum;
}

template <typename T>
std::span<const uint8_t> bytes_in(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

}  // namespace snugc
