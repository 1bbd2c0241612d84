#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <system_error>

#include "base/os.h"
#include "base/os_mappings.h"

namespace snugc::os {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_call() { throw std::system_error(errno, std::generic_category()); }

FileStatus status_from(const struct stat& status) {
#ifdef __APPLE__
  const timespec changed = status.st_mtimespec;
#else
  const timespec changed = status.st_mtim;
#endif
  return {S_ISREG(status.st_mode)   ? fs::file_type::regular
          : S_ISDIR(status.st_mode) ? fs::file_type::directory
                                    : fs::file_type::unknown,
          status.st_ino, status.st_size, changed.tv_sec * 1'000'000'000 + changed.tv_nsec,
          status.st_nlink > 0};
}

// Touching a page that a mapped file has lost raises SIGBUS. Zeros take the page's place.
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

constexpr std::array held_signals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

struct Holding {
  std::atomic<int> signal = 0;
  std::array<struct sigaction, held_signals.size()> earlier{};
};

Holding& holding() {
  static Holding state;
  return state;
}

}  // namespace

std::optional<FileStatus> status_of(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status_from(status)) : std::nullopt;
}

bool is_link(const fs::path& path) { return fs::is_symlink(fs::symlink_status(path)); }

std::optional<fs::path> real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? std::nullopt : std::optional(real);
}

File::File(const fs::path& path) : handle_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (handle_ < 0) fail_call();
}

File::~File() { close(static_cast<int>(handle_)); }

FileStatus File::status() const {
  struct stat status {};
  if (fstat(static_cast<int>(handle_), &status) != 0) fail_call();
  return status_from(status);
}

bool File::read_at(int64_t position_bytes, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(static_cast<int>(handle_), out.data(), out.size(), position_bytes);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_call();
    if (count == 0) return false;
    out = out.subspan(count);
    position_bytes += count;
  }
  return true;
}

void* File::map(size_t bytes) const {
  survive_shrinking_files();
  void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, static_cast<int>(handle_), 0);
  if (start == MAP_FAILED) fail_call();
  const std::scoped_lock guard(live_mappings().mutex);
  live_mappings().sizes[start] = bytes;
  return start;
}

void File::lock() const {
  while (flock(static_cast<int>(handle_), LOCK_EX) != 0 && errno == EINTR) {
  }
}

void unmap(void* start) {
  const std::scoped_lock lock(live_mappings().mutex);
  munmap(start, live_mappings().sizes.extract(start).mapped());
}

void release_mapped_pages() {
  const std::scoped_lock lock(live_mappings().mutex);
  for (const auto& [first, size] : live_mappings().sizes) madvise(first, size, MADV_DONTNEED);
}

fs::path make_unique_directory(const fs::path& parent, const std::string& stem) {
  std::string name = (parent / (stem + "XXXXXX")).string();
  if (mkdtemp(name.data()) == nullptr) fail_call();
  return name;
}

void prepare_standard_streams() {}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::optional<size_t> terminal_columns(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

void hold_interrupts() {
  Holding& state = holding();
  struct sigaction action {};
  action.sa_handler = [](int signal) {
    if (signal != SIGXFSZ) holding().signal = signal;
  };
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < held_signals.size(); ++i) {
    sigaction(held_signals[i], nullptr, &state.earlier[i]);
    if (state.earlier[i].sa_handler != SIG_IGN) sigaction(held_signals[i], &action, nullptr);
  }
}

bool is_interrupt_held() { return holding().signal != 0; }

void release_interrupts() {
  Holding& state = holding();
  for (size_t i = 0; i < held_signals.size(); ++i) sigaction(held_signals[i], &state.earlier[i], nullptr);
  if (const int signal = state.signal.exchange(0); signal != 0) std::raise(signal);
}

int64_t process_id() { return getpid(); }

}  // namespace snugc::os
