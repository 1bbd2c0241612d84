#include "base/file.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/os.h"
#include "base/per_thread.h"
#include "base/text.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_file(std::string_view verb, const fs::path& path, std::string_view cause) {
  fail(Fault::invalid, "cannot {} {}: {}", verb, printable(path.string()), cause);
}

// Reports a failure of the system as one to `verb` the file.
template <typename Action>
auto on_file(std::string_view verb, const fs::path& path, Action action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    fail_file(verb, path, error.code().message());
  }
}

constexpr int64_t window_bytes = 2 << 20;  // the most that Linux maps for one fault
constexpr int64_t most_resident_bytes = 8 << 20;
// In a large file, a longer read is quicker as a system call than as page faults.
constexpr size_t least_unmapped_read_bytes = 256;

struct UsedWindows {
  std::set<uintptr_t> numbers;
};

// The deleter of a mapping, through which its owner can be asked about it.
struct Mapping {
  fs::path path;
  std::shared_ptr<const os::File> file;  // only a large file stays open

  void operator()(void* start) const { os::unmap(start); }
};

[[noreturn]] void fail_changed(const fs::path& path) {
  fail(Fault::invalid, "the model changed while snugc read it, in {}; try again once it is saved",
       printable(path.string()));
}

// A file that has been renamed over it leaves the one that is open as it was.
bool has_changed(const FileStamp& then) {
  const std::optional<os::FileStatus> now = os::status_of(then.path);
  return now && now->inode == then.inode &&
         (now->size_bytes != then.size_bytes || now->changed_nanoseconds != then.changed_nanoseconds);
}

SharedBytes mapped(const std::shared_ptr<const os::File>& file, const FileStamp& stamp) {
  const auto size = static_cast<size_t>(stamp.size_bytes);
  void* start = file->map(size);
  return {{static_cast<const uint8_t*>(start), size},
          std::shared_ptr<void>(
              start, Mapping{stamp.path, stamp.size_bytes > most_resident_bytes ? file : nullptr})};
}

// Unlike fs::canonical, it follows a link to a file that is yet to be made.
fs::path through_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; fs::is_symlink(fs::symlink_status(path)); ++links) {
    if (links == most_links) fail_file("write", path, std::strerror(ELOOP));
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

void write_stream(const fs::path& path, const fs::path& name,
                  const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary);
  if (file) write(file);
  if (file) file.close();
  if (!file) fail_file("write", name, std::strerror(errno));
}

}  // namespace

SharedBytes map_file(const fs::path& path, FileStamps* read, int64_t most_copied_bytes) {
  return on_file("read", path, [&]() -> SharedBytes {
    const auto file = std::make_shared<const os::File>(path);
    const os::FileStatus status = file->status();
    if (status.type == fs::file_type::directory) fail_file("read", path, "it is a directory");
    if (status.type != fs::file_type::regular) fail_file("read", path, "it is not a regular file");
    const FileStamp stamp{path, status.inode, status.size_bytes, status.changed_nanoseconds,
                          status.size_bytes > most_copied_bytes};
    if (read != nullptr) read->push_back(stamp);
    if (stamp.is_mapped) return mapped(file, stamp);
    const auto bytes = std::make_shared<std::vector<uint8_t>>(stamp.size_bytes);
    if (!file->read_at(0, *bytes) || has_changed(stamp)) fail_changed(path);
    return {*bytes, bytes};
  });
}

void check_unchanged(const FileStamps& files) {
  for (const FileStamp& file : files) {
    if (file.is_mapped && has_changed(file)) fail_changed(file.path);
  }
}

bool is_among(const FileStamps& files, const fs::path& path) {
  std::error_code missing;
  return std::ranges::any_of(files,
                             [&](const FileStamp& file) { return fs::equivalent(file.path, path, missing); });
}

void note_mapped_use(const void* start, int64_t bytes) {
  std::set<uintptr_t>& windows = per_thread<UsedWindows>().numbers;
  const auto address = reinterpret_cast<uintptr_t>(start);
  for (uintptr_t window = address / window_bytes; window * window_bytes < address + bytes; ++window)
    windows.insert(window);
  if (std::ssize(windows) * window_bytes <= most_resident_bytes + window_bytes) return;
  windows.clear();
  os::release_mapped_pages();
}

void copy_bytes(const SharedBytes& source, int64_t offset_bytes, std::span<uint8_t> out) {
  const uint8_t* first = source.bytes.data() + offset_bytes;
  const auto* mapping = std::get_deleter<Mapping>(source.owner);
  if (mapping == nullptr || !mapping->file || out.size() < least_unmapped_read_bytes) {
    std::memcpy(out.data(), first, out.size());
    if (mapping != nullptr) note_mapped_use(first, std::ssize(out));
    return;
  }
  const int64_t position_bytes = first - static_cast<const uint8_t*>(source.owner.get());
  if (!on_file("read", mapping->path, [&] { return mapping->file->read_at(position_bytes, out); }))
    fail_changed(mapping->path);
}

std::string read_file(const fs::path& path) {
  const SharedBytes file = map_file(path);
  return {file.bytes.begin(), file.bytes.end()};
}

void write_file(const fs::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& out) { out << content; });
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::error_code error;
  const fs::file_status earlier = fs::status(path, error);
  if (fs::is_other(earlier)) return write_stream(path, path, write);
  const fs::path real = through_links(path),
                 draft = fmt::format("{}.{}.tmp", real.string(), os::process_id());
  const DeferredInterrupts deferred;
  try {
    write_stream(draft, path, write);
    if (fs::exists(earlier)) fs::permissions(draft, earlier.permissions(), error);
    on_file("write", path, [&] { fs::rename(draft, real); });
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

std::string read_start(const fs::path& path, int64_t bytes) {
  std::string start(bytes, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), bytes).gcount());
  return start;
}

OutputDirectory::OutputDirectory(fs::path path) : path_(std::move(path)) {
  // Whoever held the lock may have removed the directory.
  while (!lock_) {
    fs::path existing = fs::absolute(path_);
    for (made_.clear(); !fs::exists(existing) && existing.has_relative_path();
         existing = existing.parent_path())
      made_.push_back(existing);
    if (!fs::is_directory(existing))
      fail_file("write in", path_, printable(existing.string()) + " is not a directory");
    fs::create_directories(path_);
    try {
      const auto opened = std::make_shared<const os::File>(path_);
      opened->lock();
      if (opened->status().has_name) lock_ = opened;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory)
        fail_file("write in", path_, error.code().message());
    }
  }
  deferred_ = std::make_unique<DeferredInterrupts>();
  fs::remove_all(drafts());  // of a run that was killed
  fs::create_directory(drafts());
}

OutputDirectory::~OutputDirectory() {
  std::error_code ignored;
  fs::remove_all(drafts(), ignored);
  for (const fs::path& directory : made_) {
    fs::remove(directory, ignored);
    if (os::is_windows) lock_.reset();  // there, a directory stays for as long as it is open
  }
}

TemporaryDirectory::TemporaryDirectory() {
  std::error_code error;
  // On Windows, the library would look only at %TMP% and %TEMP%.
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = chosen != nullptr && *chosen != '\0' ? chosen : fs::temp_directory_path(error);
  if (!error && !fs::is_directory(parent, error)) error = std::make_error_code(std::errc::not_a_directory);
  if (error)
    fail(Fault::invalid, "there is no place for temporary files; check $TMPDIR: {}", error.message());
  path_ = on_file("write in", parent, [&] { return os::make_unique_directory(parent, ".snugc-"); });
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace snugc
