#include "run/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace snugc {
namespace {

namespace fs = std::filesystem;

constexpr int not_started_status = 127;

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
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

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

}  // namespace snugc
