// NAME_weights.c. Each constant is produced in bounded pieces as it is written, and then dropped.
#include <array>

#include "base/progress.h"
#include "base/text.h"
#include "emit/parts.h"

namespace snugc {
namespace {

constexpr int64_t line_bytes = 24;
constexpr int64_t piece_bytes = line_bytes << 13;

void write_numbers(std::ostream& out, std::span<const uint8_t> bytes) {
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
  out << text;
}

}  // namespace

void write_weights(std::ostream& out, const Module& module) {
  const Memory& memory = module.plan.memories[constant_memory];
  out << banner(module, "the constants, packed for the kernels")
      << fmt::format(
             "#include \"{0}.h\"\n#include \"{0}_kernels.h\"\n\nconst union {0}_weights {0}_weights "
             "{1}_ATTRIBUTES = {{{{\n",
             module.name, to_upper(module.name + "_" + memory.name));
  Progress progress("Writing the weights", memory.bytes);
  int64_t end_bytes = 0;
  for (const PlacedConstant& constant : module.plan.constants) {
    const int64_t size_bytes = constant.content.size_bytes();
    write_numbers(out, std::vector<uint8_t>(constant.offset_bytes - end_bytes));
    out << fmt::format("    /* at {}, {} bytes: \"{}\" */\n", constant.offset_bytes, size_bytes,
                       comment_text(constant.name));
    for (int64_t at = 0; at < size_bytes; at += piece_bytes) {
      const int64_t count = std::min(piece_bytes, size_bytes - at);
      write_numbers(out, constant.content.elements<uint8_t>(at, count));
      progress.advance(count);
    }
    end_bytes = constant.offset_bytes + size_bytes;
  }
  out << "}};\n";
}

}  // namespace snugc
