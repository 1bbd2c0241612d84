// The part of os.h that starts other programs. Boost.Process is slow to compile, so only this file sees it.
#define BOOST_PROCESS_USE_STD_FS
#ifdef _WIN32
#include <winsock2.h>  // before anything brings windows.h
#endif
#if __has_include(<boost/process/v1/child.hpp>)
#define BOOST_PROCESS_VERSION 1  // the later one is more than headers
#include <boost/process/v1.hpp>
#include <boost/process/v1/extend.hpp>
#else
#include <boost/process.hpp>
#include <boost/process/extend.hpp>
#endif
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sstream>

#include "base/os.h"
#include "base/text.h"

namespace snugc::os {
namespace {

namespace fs = std::filesystem;
namespace bp = boost::process;

#ifdef _WIN32

constexpr char path_separator = ';';

// A batch file is no program: it would take a shell.
std::optional<fs::path> program_at(fs::path path) {
  if (to_lower(path.extension().string()) != program_suffix) path += program_suffix;
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? std::optional(path) : std::nullopt;
}

// Boost quotes a word, but leaves backslashes that would then escape a quote.
std::string argument_for(const std::string& word) {
  if (word.find_first_of(" \"") == std::string::npos) return word;
  std::string escaped;
  size_t backslashes = 0;
  for (const char c : word) {
    escaped.append(c == '"' ? backslashes : 0, '\\') += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return escaped.append(backslashes, '\\');
}

// A process starts within its parent's job, and this job ends all of them when its one handle closes.
struct EndWithParent : bp::extend::handler {
  EndWithParent() {
    [[maybe_unused]] static const bool is_in_job = [] {
      const HANDLE job = CreateJobObjectW(nullptr, nullptr);
      JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
      limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
      return SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
             AssignProcessToJobObject(job, GetCurrentProcess());
    }();
  }
};

// A crash has a status such as 0xc0000005.
std::string crash_of(const bp::child& child) {
  return child.exit_code() < 0 ? fmt::format("exception {:#x}", static_cast<uint32_t>(child.exit_code()))
                               : "";
}

#else

constexpr char path_separator = ':';

std::optional<fs::path> program_at(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0 ? std::optional(path)
                                                                               : std::nullopt;
}

std::string argument_for(const std::string& word) { return word; }

struct EndWithParent : bp::extend::handler {
#ifdef __linux__
  template <typename Executor>
  void on_exec_setup(Executor& /*executor*/) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  }
#endif
};

std::string crash_of(const bp::child& child) {
  const int status = child.native_exit_code();
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "";
}

#endif

// An emulator must not outlive a snugc that is killed.
template <typename... Settings>
bp::child start(const std::vector<std::string>& command, Settings&&... settings) {
  std::vector<std::string> arguments;
  for (const std::string& word : std::span(command).subspan(1)) arguments.push_back(argument_for(word));
  return bp::child(bp::exe = command[0], bp::args = arguments, EndWithParent(),
                   std::forward<Settings>(settings)...);
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  std::optional<fs::path> found;
  if (fs::path(name).has_parent_path()) {
    found = program_at(name);
  } else {
    const char* search_path = std::getenv("PATH");
    std::istringstream directories(search_path != nullptr ? search_path : "/usr/bin:/bin");
    for (std::string directory; !found && std::getline(directories, directory, path_separator);)
      found = program_at(fs::path(is_windows ? replace_all(directory, "\"", "") : directory) / name);
  }
  return found ? std::optional(fs::absolute(*found)) : std::nullopt;
}

ProcessResult run_process(const std::vector<std::string>& command, const fs::path& directory) {
  // A program that another thread started meanwhile would inherit the pipe, and hold it open.
  static std::mutex starting;
  try {
    std::unique_lock lock(starting);
    bp::pipe pipe;
    bp::environment environment = boost::this_process::environment();
    environment["LC_ALL"] = "C";  // callers look for words in the output
    bp::child child = start(command, bp::start_dir = directory.string(), environment, (bp::std_in < bp::null),
                            (bp::std_out & bp::std_err) > pipe);
    lock.unlock();
    std::string output;
    std::array<char, 4096> piece{};
    while (const int count = pipe.read(piece.data(), piece.size())) output.append(piece.data(), count);
    child.wait();
    std::string failure = crash_of(child);
    if (failure.empty() && child.exit_code() != 0) failure = fmt::format("exit status {}", child.exit_code());
    return {failure, is_windows ? replace_all(std::move(output), "\r\n", "\n") : std::move(output)};
  } catch (const std::system_error& error) {
    return {error.code().message(), ""};
  }
}

void hand_over_to(const std::vector<std::string>& command) {
  const std::optional<fs::path> program = find_program(command[0]);
  if (!program) return;
#ifdef _WIN32
  // Nothing can take a process's place here. So this one waits, and leaves interrupts to the other.
  std::vector<std::string> found = command;
  found[0] = program->string();
  try {
    bp::child child = start(found, (bp::std_in < stdin), bp::std_out > stdout, bp::std_err > stderr);
    std::signal(SIGINT, SIG_IGN);
    child.wait();
    std::exit(child.exit_code());
  } catch (const std::system_error&) {
    return;
  }
#else
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execv(program->c_str(), arguments.data());
#endif
}

}  // namespace snugc::os
