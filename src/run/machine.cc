#include "run/machine.h"

#include <cstdlib>
#include <sstream>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "run/xtensa.h"

namespace snugc {

std::span<const EmbeddedFile> counter_files();

namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

Command operator+(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

// Runs tools in a directory until one fails.
struct Steps {
  fs::path directory;
  os::ProcessResult last;

  bool run(const Command& command) {
    if (!last.failure.empty()) return false;
    last = os::run_process(command, directory);
    if (!last.failure.empty()) last.failure = fmt::format("{}: {}", printable(command[0]), last.failure);
    return last.failure.empty();
  }
};

std::string text_in(const fs::path& path) {
  const SharedBytes file = map_file(path);
  return {file.bytes.begin(), file.bytes.end()};
}

// The compiler only writes assembly, which is then made fit for the emulator.
void make_xtensa_objects(Steps& steps, const Command& compiler, const Command& assembler, Command& sources) {
  std::vector<XtensaUnit> units;
  for (const std::string& source : sources) {
    const bool is_support = is_xtensa_support(source);
    const Command own = is_support ? xtensa_support_flags() : Command{};
    if (!steps.run(compiler + own + Command{source.ends_with(".S") ? "-E" : "-S", source, "-o", "unit.s"}))
      return;
    units.push_back({source, text_in(steps.directory / "unit.s")});
  }
  sources.clear();
  for (const XtensaUnit& unit : for_xtensa_emulator(std::move(units))) {
    write_file(steps.directory / (unit.name + ".s"), unit.assembly);
    steps.run(assembler + Command{unit.name + ".s", "-o", unit.name + ".o"});
    sources.push_back(unit.name);
  }
}

void build_with_borrowed_library(Steps& steps, const Board& board, const Command& arguments) {
  const Command linker = command_of(board.linker.value());
  Command compiler = command_of(board.compiler) + flags_for_headers_of(linker, steps.directory);
  Command sources;
  for (const std::string& argument : arguments)
    (argument.ends_with(".c") || argument.ends_with(".S") ? sources : compiler).push_back(argument);
  compiler.emplace_back("-Wno-unused-command-line-argument");
  if (board.assembler) {
    make_xtensa_objects(steps, compiler, command_of(*board.assembler), sources);
  } else {
    for (const std::string& source : sources)
      steps.run(compiler + Command{"-c", source, "-o", source + ".o"});
  }
  for (std::string& source : sources) source += ".o";
  steps.run(linker + sources + Command{"-o", image_name, "-lm"});
}

std::string required_program(const std::string& name, std::string_view role, std::string_view packages) {
  const std::optional<std::filesystem::path> path = os::find_program(name);
  if (!path) {
    fail(Fault::invalid, "cannot find the {} '{}'; {}install the Debian {}", role, printable(name),
         os::is_linux ? "" : "put its folder on the PATH. On Linux, you would ", packages);
  }
  return path->string();
}

std::vector<std::string> host_compiler_command() {
  const char* chosen = std::getenv("CC");
  // A path may have spaces, as in Program Files.
  if (const auto path = chosen != nullptr ? os::find_program(chosen) : std::nullopt) return {path->string()};
  std::istringstream words(chosen != nullptr ? chosen : "");
  std::vector<std::string> command;
  for (std::string word; words >> word;) command.push_back(word);
  if (command.empty()) command.emplace_back(os::is_windows ? "gcc" : "cc");
  command[0] = required_program(command[0], "C compiler", "package gcc, or name another in $CC");
  return command;
}

}  // namespace

std::vector<std::string> command_of(const Tool& tool) {
  std::vector<std::string> command = {required_program(tool.program, tool.role, tool.packages)};
  command.insert(command.end(), tool.flags.begin(), tool.flags.end());
  return command;
}

std::vector<std::string> compiler_command(const std::optional<Board>& board) {
  if (!board) return host_compiler_command();
  std::vector<std::string> command = command_of(board->compiler);
  return board->is_process ? command : command + Command{"-nostartfiles", "-T" + board->name + ".ld"};
}

Command flags_for_headers_of(Command gcc, const fs::path& directory) {
  write_file(directory / "probe.c", "#include <string.h>\n");
  const std::string headers = os::run_process(std::move(gcc) + Command{"-M", "probe.c"}, directory).output;
  const size_t end = headers.find("/string.h");
  if (end == std::string::npos) return {"-nostdlibinc"};  // so that the build says what is missing
  const size_t first = headers.rfind(' ', end) + 1;
  return {"-nostdlibinc", "-isystem", headers.substr(first, end - first)};
}

Command platform_sources(const std::optional<Board>& board) {
  if (!board) return {"host.c"};
  if (!board->is_process) return {"board.c"};
  return board->assembler ? Command{"process.c"} + xtensa_support_sources() : Command{"process.c"};
}

os::ProcessResult build_image(const std::optional<Board>& board, const Command& arguments,
                              const fs::path& directory) {
  Steps steps{directory};
  if (board && board->linker) {
    build_with_borrowed_library(steps, *board, arguments);
  } else {
    steps.run(compiler_command(board) + arguments + Command{"-o", image_name, "-lm"});
  }
  return steps.last;
}

Command command_to_run(const std::optional<Board>& board, const fs::path& directory) {
  if (!board) return {fs::absolute(directory / image_name).string() + os::program_suffix};
  if (board->is_process && !os::is_linux) {
    fail(Fault::invalid,
         "code for this CPU runs under {}, which only Linux has; --target portable runs on this machine",
         board->emulator.program);
  }
  Command command = command_of(board->emulator);
#ifdef __linux__
  if (board->is_process) {
    const EmbeddedFile& counter = counter_files()[0];
    write_file(directory / counter.path, counter.text);
    command = command + Command{"-plugin", fmt::format("./{}", counter.path)};
  }
#endif
  return command + Command{image_name};
}

std::string with_alignment_checks(const std::string& assembly) {
  std::istringstream lines(assembly);
  std::string text;
  size_t predicated_block = 0;  // nothing may go between VPST and the instructions that it governs
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    const size_t start = line.find_first_not_of("0123456789: ");
    if (start == std::string::npos) continue;
    const std::string name = line.substr(start, line.find_first_of(". ", start) - start);
    const bool accesses = (name.starts_with("vldr") || name.starts_with("vstr")) && name.size() > 4 &&
                          (name[4] == 'w' || name[4] == 'h');
    if (!accesses && !name.starts_with("vpst")) continue;
    text += line.substr(0, start) + '\n';  // any label
    line.erase(0, start);
    if (!accesses) {
      predicated_block = text.size();
      continue;
    }
    const size_t base = line.find('[') + 1;
    text.insert(name.ends_with('t') ? predicated_block : text.size(),
                fmt::format("push {{r0}}\nldrex{} r0, [{}]\npop {{r0}}\n", name[4] == 'h' ? "h" : "",
                            line.substr(base, line.find_first_of(",]", base) - base)));
  }
  return text;
}

std::string missing_library_advice(const std::optional<Board>& board, const std::string& compiler_output) {
  for (const char* sign :
       {".h: No such file", ".h' file not found", "no include path", "cannot find -l", "picolibc.specs"}) {
    if (compiler_output.find(sign) == std::string::npos) continue;
    return fmt::format("the compiler has no C library; install the Debian package {}",
                       board ? board->library_package : "libc6-dev");
  }
  return "";
}

}  // namespace snugc
