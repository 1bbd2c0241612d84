#include "base/saved_text.h"

#include <cctype>
#include <cstdint>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

void append_utf8(std::string& text, uint32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads[more] | code >> 6 * more);
  for (int left = more - 1; left >= 0; --left) text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0)
    fail(Fault::invalid, "the file is UTF-16, and ends in the middle of a character");
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<uint8_t>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0xd800 >> 10 && at + 2 < bytes.size() && unit(at + 2) >> 10 == 0xdc00 >> 10) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string plain_text(std::string_view saved) {
  std::string text(saved);
  if (saved.starts_with("\xff\xfe") || saved.starts_with("\xfe\xff")) {
    text = from_utf16(saved, saved[0] == '\xfe');
  } else if (saved.size() >= 2 && (saved[0] == 0) != (saved[1] == 0)) {
    text = from_utf16(saved, saved[0] == 0);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos)
    fail(Fault::invalid, "the file is not text; save it as plain text in UTF-8");
  return replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n");
}

}  // namespace snugc
