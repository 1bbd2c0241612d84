#include "alloc/records.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace snugc::alloc {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

}  // namespace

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
    field += before.substr(0, before.size() - text_.size());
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
