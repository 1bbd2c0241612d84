#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <system_error>

#include "base/text.h"

namespace snugc::os {
namespace {

namespace fs = std::filesystem;

constexpr int not_started_status = 127;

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

struct LiveMappings {
  std::mutex mutex;
  std::map<void*, size_t> sizes;
};

LiveMappings& live_mappings() {
  static auto* const mappings = new LiveMappings;  // never freed: a mapping may outlive any static
  return *mappings;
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

std::vector<char*> arguments_of(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

bool is_program(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

[[noreturn]] void become(char* const* arguments, const char* directory, int output) {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // an emulator must not outlive a snugc that is killed
#endif
  setenv("LC_ALL", "C", 1);  // callers look for words in the output
  const int nothing = open("/dev/null", O_RDONLY);
  if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(output, STDERR_FILENO) >= 0 && chdir(directory) == 0) {
    execv(arguments[0], arguments);
  }
  std::perror(arguments[0]);
  _exit(not_started_status);
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> piece{};
  for (;;) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count > 0) {
      text.append(piece.data(), count);
    } else if (count == 0 || errno != EINTR) {
      return text;
    }
  }
}

std::string wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return std::strerror(errno);
  }
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace

std::optional<FileStatus> status_of(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status_from(status)) : std::nullopt;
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

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream directories(search_path != nullptr ? search_path : "/usr/bin:/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (const fs::path path = fs::path(directory) / name; is_program(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

ProcessResult run_process(const std::vector<std::string>& command, const fs::path& directory) {
  const std::vector<char*> arguments = arguments_of(command);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {std::strerror(errno), ""};
  const pid_t child = fork();
  if (child == 0) become(arguments.data(), directory.c_str(), ends[1]);
  const int fork_error = errno;
  close(ends[1]);
  std::string output = read_to_end(ends[0]);
  close(ends[0]);
  return {child < 0 ? std::strerror(fork_error) : wait_for(child), std::move(output)};
}

void hand_over_to(const std::vector<std::string>& command) {
  const std::vector<char*> arguments = arguments_of(command);
  execvp(arguments[0], arguments.data());
}

}  // namespace snugc::os
