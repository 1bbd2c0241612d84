// NAME_weights.c. Each constant is produced in bounded pieces as it is written, and then dropped.
#include <algorithm>
#include <array>

#include "base/progress.h"
#include "base/text.h"
#include "emit/byte_order.h"
#include "emit/parts.h"

namespace snugc {
namespace {

constexpr int64_t line_bytes = 24;
constexpr int64_t word_line_bytes = 16;
constexpr int64_t piece_bytes = line_bytes << 13;

std::string byte_lines(std::span<const uint8_t> bytes) {
  static const std::array<std::string, 256> numbers = [] {
    std::array<std::string, 256> all;
    for (size_t value = 0; value < all.size(); ++value) all[value] = fmt::format("{:3},", value);
    return all;
  }();
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += line_bytes) {
    text += "    ";
    for (const uint8_t byte : bytes.subspan(at, std::min<size_t>(line_bytes, bytes.size() - at)))
      text += numbers[byte];
    text += '\n';
  }
  return text;
}

// A float is the same word on every CPU, and four bytes are not. A C compiler reads words twice as fast.
std::string word_lines(std::span<const uint8_t> low_first, std::span<const uint8_t> high_first) {
  std::string text;
  for (size_t at = 0; at < low_first.size(); at += word_bytes) {
    uint32_t little = 0, big = 0;
    for (size_t byte = 0; byte < word_bytes; ++byte) {
      little |= uint32_t{low_first[at + byte]} << 8 * byte;
      big = big << 8 | high_first[at + byte];
    }
    text += at % word_line_bytes == 0 ? "    " : " ";
    little == big ? append(text, "0x{:08x},", little) : append(text, "W(0x{:08x}, 0x{:08x}),", little, big);
    if ((at + word_bytes) % word_line_bytes == 0 || at + word_bytes == low_first.size()) text += '\n';
  }
  return text;
}

}  // namespace

void write_weights(std::ostream& out, const Module& module) {
  const Memory& memory = module.plan.memories[constant_memory];
  const bool as_words = has_words(module);
  const int64_t size_bytes = as_words ? round_up(memory.bytes, word_bytes) : memory.bytes;
  const Constant image =
      joined_constant({constants_image(module.plan), filled_constant(size_bytes - memory.bytes)});
  const Constant big_endian_image = big_endian(image);
  out << banner(module, "the constants, packed for the kernels")
      << fmt::format("#include \"{0}.h\"\n#include \"{0}_kernels.h\"\n\n", module.name)
      << (as_words ? fmt::format("#define W {}_BY_ORDER\n\n", to_upper(module.name)) : "")
      << fmt::format("const union {0}_weights {0}_weights {1}_ATTRIBUTES = {{{2}{{\n", module.name,
                     to_upper(module.name + "_" + memory.name), as_words ? ".words = " : "");
  Progress progress("Writing the weights", size_bytes);
  int64_t at = 0;
  const auto write_until = [&](int64_t end_bytes) {
    for (int64_t count = 0; at < end_bytes; at += count) {
      count = std::min(piece_bytes, end_bytes - at);
      const std::vector<uint8_t> piece = image.elements<uint8_t>(at, count);
      out << (as_words ? word_lines(piece, big_endian_image.elements<uint8_t>(at, count))
                       : byte_lines(piece));
      progress.advance(count);
    }
  };
  for (const PlacedConstant& constant : module.plan.constants) {
    write_until(constant.offset_bytes);
    out << fmt::format("    /* at {}, {} bytes: \"{}\" */\n", constant.offset_bytes,
                       constant.content.size_bytes(), comment_text(constant.name));
  }
  write_until(size_bytes);
  out << "}};\n" << (as_words ? "\n#undef W\n" : "");
}

}  // namespace snugc
