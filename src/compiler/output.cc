#include "compiler/output.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/c_names.h"
#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "compiler/provenance.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

constexpr const char* report_name = "report.json";

// Whether the name stays below the directory, without passing through a link.
bool stays_inside(const fs::path& directory, const fs::path& name) {
  if (name.empty() || name.has_root_path()) return false;
  fs::path path = directory;
  return std::ranges::none_of(name, [&](const fs::path& part) {
    path /= part;
    return part == ".." || part == "." || os::is_link(path);
  });
}

std::string kept_report_name(const std::string& model) { return fmt::format("report_{}.json", model); }

std::optional<Listing> listing_at(const fs::path& path) {
  return fs::is_regular_file(fs::symlink_status(path)) ? listing_in(read_file(path)) : std::nullopt;
}

// What each model that was compiled into the directory has there, by the name of its report. The further
// modules of an archive have reports too, which list nothing.
std::map<std::string, Listing> earlier_listings(const fs::path& directory) {
  std::map<std::string, Listing> listings;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with("report") || !name.ends_with(".json")) continue;
    const std::optional<Listing> listing = listing_at(entry.path());
    if (listing &&
        (name == report_name || (name == kept_report_name(listing->name) && !listing->files.empty())))
      listings.emplace(name, *listing);
  }
  return listings;
}

[[noreturn]] void refuse(const fs::path& path, std::string_view why) {
  fail(Fault::invalid, "{} {}, and would be lost; move it, or choose another directory",
       printable(path.string()), why);
}

// Leaves the other model whole: its files are not to be replaced, but for the two that all models have.
void make_room_for(const fs::path& directory, const std::string& its_report, const Listing& other,
                   std::vector<GeneratedFile>& files) {
  for (GeneratedFile& file : files) {
    const fs::path path = directory / file.name;
    if (std::ranges::count(other.files, file.name) == 0 || !fs::exists(path)) continue;
    const bool is_lists = file.name == "CMakeLists.txt" && fs::is_regular_file(path);
    const std::string library =
        is_lists ? cmake_library(replace_all(read_file(path), "\r", ""), other.name) : "";
    if (library.empty() || text_of(file).find("\nadd_library(") == std::string::npos)
      refuse(path, fmt::format("belongs to the model '{}'", printable(other.name)));
    file = text_file(file.name, text_of(file) + library);
  }
  if (its_report != report_name) return;
  const std::string kept = kept_report_name(sanitized(other.name));
  if (fs::exists(fs::symlink_status(directory / kept)) ||
      std::ranges::count(files, kept, &GeneratedFile::name) > 0)
    refuse(directory / report_name, fmt::format("belongs to the model '{}'", printable(other.name)));
  files.push_back(text_file(kept, read_file(directory / report_name)));
}

// Gives up at the first write after an interrupt.
class InterruptibleFile : public std::filebuf {
 public:
  int cause() const { return cause_ != 0 ? cause_ : errno; }

 private:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    stop_if_interrupted();
    const std::streamsize written = std::filebuf::xsputn(bytes, count);
    if (written != count) cause_ = errno;
    return written;
  }

  int cause_ = 0;  // kept, since errno belongs to the thread that wrote
};

// Returns whether it is a source.
bool write_draft(const GeneratedFile& file, const fs::path& draft, const fs::path& destination) {
  InterruptibleFile buffer;
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit | std::ios::failbit);
  try {
    if (buffer.open(draft, std::ios::out | std::ios::binary) == nullptr) out.setstate(std::ios::failbit);
    const bool is_source = write_with_checksum(file, out);
    if (buffer.close() == nullptr) out.setstate(std::ios::failbit);
    return is_source;
  } catch (const std::ios::failure&) {
    const int cause = buffer.cause();
    fail(Fault::invalid, "cannot write {}: {}", printable(destination.string()), std::strerror(cause));
  }
}

// Moves drafts 0, 1, ... to their places. If one cannot be moved, the earlier files come back.
void publish(const fs::path& drafts, const fs::path& directory, const std::vector<GeneratedFile>& files) {
  const auto kept = [&](size_t i) { return drafts / fmt::format("{}.earlier", i); };
  size_t moved = 0;
  try {
    for (; moved < files.size(); ++moved) {
      const fs::path path = directory / files[moved].name;
      fs::create_directories(path.parent_path());
      std::error_code no_link;
      fs::create_hard_link(path, kept(moved), no_link);
      if (no_link && fs::exists(path)) fs::rename(path, kept(moved));
      fs::rename(drafts / std::to_string(moved), path);
    }
  } catch (const fs::filesystem_error&) {
    std::error_code ignored;
    for (size_t i = 0; i <= moved; ++i) {
      if (i < moved) fs::remove(directory / files[i].name, ignored);
      fs::rename(kept(i), directory / files[i].name, ignored);
    }
    throw;
  }
}

void remove_with_empty_folders(const fs::path& directory, fs::path name) {
  std::error_code not_empty;
  while (!name.empty() && fs::remove(directory / name, not_empty)) name = name.parent_path();
}

void check_replaceable(const fs::path& directory, const std::string& name, const Listing& own) {
  const fs::path path = directory / name;
  if (!fs::exists(fs::symlink_status(path))) return;
  const Provenance provenance =
      stays_inside(directory, name) ? provenance_of(directory, name, own) : Provenance::foreign;
  if (provenance == Provenance::edited) refuse(path, "has changed since snugc wrote it");
  if (provenance == Provenance::foreign) refuse(path, "was not generated by snugc");
}

void replace_files(const fs::path& directory, std::vector<GeneratedFile> files,
                   const std::string& report_json, const FileStamps& inputs) {
  const OutputDirectory output(directory);
  const std::string name = listing_in(report_json).value().name;
  const size_t own_count = files.size();
  const std::map<std::string, Listing> listings = earlier_listings(directory);
  if (!listings.contains(report_name) && fs::exists(fs::symlink_status(directory / report_name)))
    refuse(directory / report_name, "was not generated by snugc");
  Listing own;
  std::vector<std::string> stale;
  for (const auto& [report, listing] : listings) {
    if (listing.name != name) {
      make_room_for(directory, report, listing, files);
    } else if (own = listing; report != report_name) {
      stale.push_back(report);
    }
  }
  for (size_t i = 0; i < own_count; ++i) check_replaceable(directory, files[i].name, own);
  for (const std::string& file : own.files) {
    const bool is_shared = std::ranges::any_of(listings, [&](const auto& entry) {
      return entry.second.name != name && std::ranges::count(entry.second.files, file) > 0;
    });
    if (!is_shared && std::ranges::count(files, file, &GeneratedFile::name) == 0 &&
        stays_inside(directory, file) && !is_among(inputs, directory / file) &&
        provenance_of(directory, file, own) == Provenance::generated)
      stale.push_back(file);
  }

  std::map<std::string, std::string> hashes;
  files.push_back({report_name, [&](std::ostream& out) { out << with_hashes(report_json, hashes); }});
  for (size_t i = 0; i < files.size(); ++i) {
    const fs::path draft = output.drafts() / std::to_string(i);
    if (!write_draft(files[i], draft, directory / files[i].name) && i < own_count)
      hashes[files[i].name] = data_hash(draft, files[i].name);
  }
  stop_if_interrupted();
  check_unchanged(inputs);
  publish(output.drafts(), directory, files);
  for (const std::string& file : stale) remove_with_empty_folders(directory, file);
}

}  // namespace

void replace_generated_files(const fs::path& directory, std::vector<GeneratedFile> files,
                             const std::string& report_json, const FileStamps& inputs) {
  try {
    replace_files(directory, std::move(files), report_json, inputs);
  } catch (const fs::filesystem_error& error) {
    fail(Fault::invalid, "cannot write in '{}': {}", printable(directory.string()), error.code().message());
  }
}

}  // namespace snugc
