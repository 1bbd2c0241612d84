// Delimited text, as editors and spreadsheets save it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace snugc::alloc {

struct Record {
  int64_t line = 0;                 // where it starts, from 1
  std::vector<std::string> fields;  // without their quotes and outer spaces
};

// Reads plain text one record at a time, and passes over records whose fields are all empty.
class RecordReader {
 public:
  RecordReader(std::string_view text, char separator, int64_t first_line = 1)
      : text_(text), separator_(separator), line_(first_line) {}

  // Fails with Fault::invalid on a misplaced quote.
  std::optional<Record> next();

 private:
  std::string read_field();
  std::string read_quoted();
  void skip_spaces();

  std::string_view text_;
  char separator_;
  int64_t line_;
};

// The text as a comma-separated field, in quotes only if it needs them.
std::string to_field(const std::string& text);

}  // namespace snugc::alloc
