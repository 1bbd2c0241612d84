#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_file(std::string_view verb, const fs::path& path, std::string_view cause) {
  fail(Fault::invalid, "cannot {} {}: {}", verb, printable(path.string()), cause);
}

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0) close(number);
  }
};

constexpr int64_t window_bytes = 2 << 20;  // the most that Linux maps for one fault
constexpr int64_t most_resident_bytes = 8 << 20;
// In a large file, a longer read is quicker as a system call than as page faults.
constexpr size_t least_unmapped_read_bytes = 256;

struct LiveMappings {
  std::mutex mutex;
  std::map<void*, size_t> sizes;
};

LiveMappings& live_mappings() {
  static auto* const mappings = new LiveMappings;  // never freed: a mapping may outlive any static
  return *mappings;
}

// The deleter of a mapping, through which its owner can be asked about it.
struct Mapping {
  size_t size = 0;
  std::shared_ptr<const Descriptor> file;  // only a large file stays open

  void operator()(void* start) const {
    const std::scoped_lock lock(live_mappings().mutex);
    live_mappings().sizes.erase(start);
    munmap(start, size);
  }
};

// Touching a page that a mapped file has lost raises SIGBUS. Zeros take the page's place, and the run goes on
// to check_unchanged().
void survive_shrinking_files() {
  static struct sigaction earlier {};
  static const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t* info, void*) {
      auto* const address = static_cast<char*>(info->si_addr);
      // The fault is this thread's own, and no thread reads a mapping while it holds the lock.
      const std::scoped_lock lock(live_mappings().mutex);
      const bool is_ours = std::ranges::any_of(live_mappings().sizes, [&](const auto& mapping) {
        return address >= mapping.first && address < static_cast<char*>(mapping.first) + mapping.second;
      });
      if (!is_ours || mmap(address - reinterpret_cast<uintptr_t>(address) % page_bytes, page_bytes, PROT_READ,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        sigaction(SIGBUS, &earlier, nullptr);
    };
    sigaction(SIGBUS, &action, &earlier);
  });
}

[[noreturn]] void fail_changed(const fs::path& path) {
  fail(Fault::invalid, "the model changed while snugc read it{}; try again once it is saved",
       path.empty() ? "" : ", in " + printable(path.string()));
}

FileStamp stamp_of(const fs::path& path, const struct stat& status) {
  return {path, status.st_ino, status.st_size,
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// A file that has been renamed over it leaves the one that is open as it was.
bool has_changed(const FileStamp& then) {
  struct stat status {};
  if (stat(then.path.c_str(), &status) != 0) return false;
  const FileStamp now = stamp_of(then.path, status);
  return now.inode == then.inode &&
         (now.size_bytes != then.size_bytes || now.changed_nanoseconds != then.changed_nanoseconds);
}

// False if the file ends first.
bool read_at(const Descriptor& file, off_t position, std::span<uint8_t> out) {
  while (!out.empty()) {
    const ssize_t count = pread(file.number, out.data(), out.size(), position);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(Fault::invalid, "cannot read a file: {}", std::strerror(errno));
    if (count == 0) return false;
    out = out.subspan(count);
    position += count;
  }
  return true;
}

SharedBytes mapped(Descriptor& file, const FileStamp& stamp) {
  survive_shrinking_files();
  const auto size = static_cast<size_t>(stamp.size_bytes);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (start == MAP_FAILED) fail_file("read", stamp.path, std::strerror(errno));
  Mapping mapping{size};
  if (stamp.size_bytes > most_resident_bytes)
    mapping.file.reset(new Descriptor{std::exchange(file.number, -1)});
  SharedBytes shared{{static_cast<const uint8_t*>(start), size}, std::shared_ptr<void>(start, mapping)};
  const std::scoped_lock lock(live_mappings().mutex);
  live_mappings().sizes[start] = size;
  return shared;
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
  Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (file.number < 0 || fstat(file.number, &status) != 0) fail_file("read", path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) fail_file("read", path, "it is a directory");
  if (!S_ISREG(status.st_mode)) fail_file("read", path, "it is not a regular file");
  FileStamp stamp = stamp_of(path, status);
  stamp.is_mapped = stamp.size_bytes > most_copied_bytes;
  if (read != nullptr) read->push_back(stamp);
  if (stamp.is_mapped) return mapped(file, stamp);
  const auto bytes = std::make_shared<std::vector<uint8_t>>(stamp.size_bytes);
  if (!read_at(file, 0, *bytes) || has_changed(stamp)) fail_changed(path);
  return {*bytes, bytes};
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
  thread_local std::set<uintptr_t> windows;
  const auto address = reinterpret_cast<uintptr_t>(start);
  for (uintptr_t window = address / window_bytes; window * window_bytes < address + bytes; ++window)
    windows.insert(window);
  if (std::ssize(windows) * window_bytes <= most_resident_bytes + window_bytes) return;
  windows.clear();
  const std::scoped_lock lock(live_mappings().mutex);
  for (const auto& [first, size] : live_mappings().sizes) madvise(first, size, MADV_DONTNEED);
}

void copy_bytes(const SharedBytes& source, int64_t offset_bytes, std::span<uint8_t> out) {
  const uint8_t* first = source.bytes.data() + offset_bytes;
  const auto* mapping = std::get_deleter<Mapping>(source.owner);
  if (mapping == nullptr || !mapping->file || out.size() < least_unmapped_read_bytes) {
    std::memcpy(out.data(), first, out.size());
    if (mapping != nullptr) note_mapped_use(first, std::ssize(out));
    return;
  }
  if (!read_at(*mapping->file, first - static_cast<const uint8_t*>(source.owner.get()), out))
    fail_changed({});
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
  const fs::path real = through_links(path), draft = fmt::format("{}.{}.tmp", real.string(), getpid());
  const DeferredInterrupts deferred;
  try {
    write_stream(draft, path, write);
    if (fs::exists(earlier)) fs::permissions(draft, earlier.permissions(), error);
    if (rename(draft.c_str(), real.c_str()) != 0) fail_file("write", path, std::strerror(errno));
  } catch (...) {
    unlink(draft.c_str());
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
    for (made_.clear(); !fs::exists(existing); existing = existing.parent_path()) made_.push_back(existing);
    if (!fs::is_directory(existing))
      fail_file("write in", path_, printable(existing.string()) + " is not a directory");
    fs::create_directories(path_);
    const std::shared_ptr<const Descriptor> opened(new Descriptor{open(path_.c_str(), O_RDONLY | O_CLOEXEC)});
    if (opened->number < 0 && errno != ENOENT) fail_file("write in", path_, std::strerror(errno));
    // Some network file systems have no locks, and are written without one.
    while (flock(opened->number, LOCK_EX) != 0 && errno == EINTR) {
    }
    if (struct stat status{}; fstat(opened->number, &status) == 0 && status.st_nlink > 0) lock_ = opened;
  }
  deferred_ = std::make_unique<DeferredInterrupts>();
  fs::remove_all(drafts());  // of a run that was killed
  fs::create_directory(drafts());
}

OutputDirectory::~OutputDirectory() {
  std::error_code ignored;
  fs::remove_all(drafts(), ignored);
  for (const fs::path& directory : made_) rmdir(directory.c_str());
}

TemporaryDirectory::TemporaryDirectory() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error)
    fail(Fault::invalid, "there is no place for temporary files; check $TMPDIR: {}", error.message());
  std::string name = (parent / ".snugc-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail_file("write in", parent, std::strerror(errno));
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace snugc
