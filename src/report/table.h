#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace snugc {

// Rows of cells as aligned text. `alignments` has 'l' or 'r' for each column.
std::string aligned_table(std::string_view alignments, const std::vector<std::vector<std::string>>& rows);
// The same, where the first row names the columns.
std::string headed_table(std::string_view alignments, std::vector<std::vector<std::string>> rows);

// 5380 -> "5.3 KiB"
std::string size_text(int64_t bytes);

// A name from a model, printable and short. Exporters join the names of fused layers with ';', and
// put what tells layers apart last.
std::string shortened(std::string_view name);

}  // namespace snugc
