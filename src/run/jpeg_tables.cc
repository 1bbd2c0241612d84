#include "run/jpeg_tables.h"

#include <bitset>
#include <numeric>

namespace snugc {
namespace {

using Span = std::span<const uint8_t>;
using Tables = std::bitset<256>;  // by the byte that names each: 0x0N for DC, and 0x1N for AC

enum Marker : uint8_t {
  progressive_frame = 0xc2,
  huffman_tables = 0xc4,
  first_restart = 0xd0,
  end_of_image = 0xd9,
  start_of_scan = 0xda,
  prefix = 0xff
};

// Each table is its name, the count of codes of each length, and a symbol for each code.
bool add_tables(Span body, Tables& tables) {
  constexpr size_t head_bytes = 17, most_codes = 255;
  while (body.size() >= head_bytes) {
    const size_t codes = std::accumulate(body.begin() + 1, body.begin() + head_bytes, size_t{0});
    if (codes > most_codes || head_bytes + codes > body.size()) return false;
    tables.set(body[0]);
    body = body.subspan(head_bytes + codes);
  }
  return body.empty();
}

// A scan's header is a count, a name and two tables for each component, and three bytes on what it refines.
bool has_tables(Span scan, bool is_progressive, const Tables& tables) {
  if (scan.empty() || scan.size() != 4 + 2 * size_t{scan[0]}) return false;
  const bool starts_at_dc = scan.last(3)[0] == 0, refines = scan.back() >> 4 != 0;
  const bool needs_dc = !is_progressive || (starts_at_dc && !refines);
  const bool needs_ac = !is_progressive || !starts_at_dc;
  for (size_t at = 2; at < scan.size() - 3; at += 2) {
    if ((needs_dc && !tables[scan[at] >> 4]) || (needs_ac && !tables[0x10 | (scan[at] & 0xf)])) return false;
  }
  return true;
}

}  // namespace

std::optional<std::string_view> jpeg_tables_fault(Span file) {
  Tables tables;
  bool is_progressive = false;
  for (size_t at = 0; at + 1 < file.size();) {
    if (file[at++] != prefix) continue;
    const uint8_t marker = file[at];
    if (marker == end_of_image) break;
    // These start no segment.
    if (marker == 0 || marker == prefix || (marker >= first_restart && marker < end_of_image)) continue;
    const size_t length = at + 2 < file.size() ? file[at + 1] << 8 | file[at + 2] : 0;
    if (length < 2 || at + 1 + length > file.size()) return "a segment is cut short";
    const Span body = file.subspan(at + 3, length - 2);
    at += 1 + length;
    is_progressive = is_progressive || marker == progressive_frame;
    if (marker == huffman_tables && !add_tables(body, tables)) return "a Huffman table is too long";
    if (marker == start_of_scan && !has_tables(body, is_progressive, tables))
      return "a scan lacks its Huffman tables, as a frame of Motion JPEG may";
  }
  return std::nullopt;
}

}  // namespace snugc
