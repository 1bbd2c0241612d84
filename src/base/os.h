// Every call to the operating system that the C++ library lacks. A failure throws std::system_error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace snugc::os {

#ifdef _WIN32
constexpr bool is_windows = true;
#else
constexpr bool is_windows = false;
#endif
#ifdef __linux__
constexpr bool is_linux = true;
#else
constexpr bool is_linux = false;
#endif

// ---- Files ----

struct FileStatus {
  std::filesystem::file_type type = std::filesystem::file_type::unknown;  // or regular, or directory
  uint64_t inode = 0;
  int64_t size_bytes = 0;
  int64_t changed_nanoseconds = 0;
  bool has_name = false;  // false once it has been removed
};
std::optional<FileStatus> status_of(const std::filesystem::path& path);
bool is_link(const std::filesystem::path& path);
// Where the path leads through every link, as far as it exists. The result is only for comparing with
// another.
std::optional<std::filesystem::path> real_path(const std::filesystem::path& path);

// A file or a directory, open for reading. Opening never waits.
class File {
 public:
  explicit File(const std::filesystem::path& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  FileStatus status() const;
  // False if the file ends first.
  bool read_at(int64_t position_bytes, std::span<uint8_t> out) const;
  // It outlives this object, until unmap(). What the file loses meanwhile reads as zeros.
  void* map(size_t bytes) const;
  // Waits until no other holds the lock. Some network file systems have none.
  void lock() const;

 private:
  intptr_t handle_;
#ifdef _WIN32
  mutable intptr_t lock_ = 0;
#endif
};

void unmap(void* start);
// Gives back the memory that all mappings have come to use.
void release_mapped_pages();

// A new one in `parent`, whose name starts with `stem`.
std::filesystem::path make_unique_directory(const std::filesystem::path& parent, const std::string& stem);

// ---- The terminal ----

// From then on they take UTF-8 and a terminal's codes, and leave line ends as they are.
void prepare_standard_streams();
bool is_terminal(std::FILE* stream);
std::optional<size_t> terminal_columns(std::FILE* stream);

// ---- Interrupts; see DeferredInterrupts ----

void hold_interrupts();
bool is_interrupt_held();
// One that has been held takes effect.
void release_interrupts();

// ---- Other programs, which start without a shell ----

constexpr const char* program_suffix = is_windows ? ".exe" : "";

int64_t process_id();

// An absolute path. A name without a folder is looked for in $PATH. It may lack the suffix.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct ProcessResult {
  std::string failure;  // empty on success; else such as "exit status 1" or "Segmentation fault"
  std::string output;   // standard output and standard error
};

// The command starts with a program's absolute path. It runs in `directory`, with no input.
ProcessResult run_process(const std::vector<std::string>& command, const std::filesystem::path& directory);

// The command takes this program's place. It returns only if that cannot be started.
void hand_over_to(const std::vector<std::string>& command);

}  // namespace snugc::os
