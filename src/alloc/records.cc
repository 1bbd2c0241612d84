#include "alloc/records.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace snugc::alloc {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

void append_utf8(std::string& text, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((extra == 0 ? 0 : 0xff80U >> extra) | code >> (6 * extra));
  for (int index = extra - 1; index >= 0; --index)
    text += static_cast<char>(0x80 | (code >> (6 * index) & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  if (bytes.size() % 2 != 0)
    fail(Fault::invalid, "the file is UTF-16, and ends in the middle of a character");
  const auto unit_at = [&](size_t at) {
    const uint32_t first = static_cast<uint8_t>(bytes[at]);
    const uint32_t second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unit_at(at);
    if (code >> 10 == 0xd800 >> 10 && at + 2 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at) & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string plain_text(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const bool big_endian = bytes.starts_with("\xfe\xff");
  const bool wide = big_endian || bytes.starts_with("\xff\xfe");
  const std::string text = wide ? from_utf16(bytes.substr(2), big_endian) : std::string(bytes);
  if (text.find('\0') != std::string::npos)
    fail(Fault::invalid, "the file is not text; save it as CSV in UTF-8");
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

std::optional<Record> RecordReader::next() {
  while (!text_.empty()) {
    Record record{line_, {read_field()}};
    while (text_.starts_with(separator_)) {
      text_.remove_prefix(1);
      record.fields.push_back(read_field());
    }
    if (!text_.empty()) text_.remove_prefix(1);
    ++line_;
    if (!std::ranges::all_of(record.fields, &std::string::empty)) return record;
  }
  return std::nullopt;
}

void RecordReader::skip_spaces() {
  while (!text_.starts_with(separator_)) {
    if (text_.starts_with(no_break_space)) {
      text_.remove_prefix(no_break_space.size());
    } else if (text_.starts_with(' ') || text_.starts_with('\t')) {
      text_.remove_prefix(1);
    } else {
      return;
    }
  }
}

std::string RecordReader::read_field() {
  skip_spaces();
  if (text_.starts_with('"')) return read_quoted();
  std::string field;
  while (!text_.empty() && text_[0] != separator_ && text_[0] != '\n') {
    const std::string_view before = text_;
    skip_spaces();
    if (text_.empty() || text_[0] == separator_ || text_[0] == '\n') break;
    text_.remove_prefix(1);
    field.append(before.data(), text_.data());
  }
  return field;
}

std::string RecordReader::read_quoted() {
  std::string field;
  while (true) {
    const size_t close = text_.find('"', 1);
    if (close == std::string_view::npos) fail(Fault::invalid, "line {}: a quote is never closed", line_);
    field += text_.substr(1, close - 1);
    text_.remove_prefix(close + 1);
    if (!text_.starts_with('"')) break;
    field += '"';
  }
  skip_spaces();
  if (!text_.empty() && text_[0] != separator_ && text_[0] != '\n') {
    fail(Fault::invalid, "line {}: text follows a closing quote; a quote within a field is written twice",
         line_);
  }
  line_ += std::ranges::count(field, '\n');
  return field;
}

std::string to_field(const std::string& text) {
  const bool padded = text.starts_with(' ') || text.ends_with(' ');
  if (!padded && text.find_first_of(",\"\n\t") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace snugc::alloc
