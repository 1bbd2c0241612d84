#include "report/table.h"

#include <algorithm>

#include "base/text.h"

namespace snugc {
namespace {

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

size_t columns_of(const std::string& text) { return std::ranges::count_if(text, starts_character); }

}  // namespace

std::string aligned_table(std::string_view alignments, const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(alignments.size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], columns_of(row[column]));
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - columns_of(row[column]), ' ');
      line += "  " + (alignments[column] == 'r' ? padding + row[column] : row[column] + padding);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string shortened(std::string_view name) {
  constexpr size_t most_bytes = 40;
  name = name.substr(0, name.find(';', 1));
  if (name.size() <= most_bytes) return printable(name);
  name.remove_prefix(name.size() - most_bytes + 3);
  while (!name.empty() && !starts_character(name[0])) name.remove_prefix(1);
  return "..." + printable(name);
}

}  // namespace snugc
