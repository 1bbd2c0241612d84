// stb_image 2.27 trusts a JPEG's Huffman tables. It writes past one that is too long, and decodes with one
// that the file never gave.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace snugc {

// What is wrong with them, if anything.
std::optional<std::string_view> jpeg_tables_fault(std::span<const uint8_t> file);

}  // namespace snugc
