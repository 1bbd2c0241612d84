// Tells the bytes that snugc wrote from any others. A source carries its own checksum, in its second line.
// The hash of any other file is in the report that lists it.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>

#include "emit/emit.h"
#include "report/report.h"

namespace snugc {

// `out` must be able to seek. Returns whether it is a source.
bool write_with_checksum(const GeneratedFile& file, std::ostream& out);

// `name` is the one that the file has in its folder.
std::string data_hash(const std::filesystem::path& path, const std::filesystem::path& name);

enum class Provenance { generated, edited, foreign };

// `listing` is that of the model which the file would belong to.
Provenance provenance_of(const std::filesystem::path& directory, const std::string& name,
                         const Listing& listing);

}  // namespace snugc
