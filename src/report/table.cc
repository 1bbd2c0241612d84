#include "report/table.h"

#include <algorithm>

#include "base/style.h"
#include "base/text.h"

namespace snugc {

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

std::string headed_table(std::string_view alignments, std::vector<std::vector<std::string>> rows) {
  for (std::string& heading : rows.at(0)) heading = styled(Style::faint, heading);
  return aligned_table(alignments, rows);
}

std::string size_text(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1023.95 && unit < 2; ++unit) size /= 1024;
  return fmt::format("{:.1f} {}iB", size, "KMG"[unit]);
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
