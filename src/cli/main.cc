// The command line. CLI11 is slow to compile, so this is the only file that sees it.
#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/os.h"
#include "base/style.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/usage.h"

namespace snugc {
namespace {

void add_flag(CLI::App& parser, const Flag& flag) {
  const auto take = [&flag](const std::string& value) { flag.take(listed_choice(flag, value)); };
  const auto take_all = [take](const std::vector<std::string>& values) {
    std::ranges::for_each(values, take);
  };
  CLI::Option* option = nullptr;
  if (flag.value.empty()) {
    option = parser.add_flag_callback(flag.names, [&flag] { flag.take(""); });
  } else if (flag.count == Flag::Count::once) {
    option = parser.add_option_function<std::string>(flag.names, take);
  } else {
    option = parser.add_option_function<std::vector<std::string>>(flag.names, take_all)
                 ->allow_extra_args(flag.count == Flag::Count::list);
  }
  option->type_name(flag.value)->required(flag.required);
}

void parse(const Command& command, std::span<const std::string> words) {
  CLI::App parser;
  parser.allow_windows_style_options(false);  // /models/a.tflite is a path there too
  for (const Flag& flag : command.flags) add_flag(parser, flag);
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    fail(Fault::invalid, "{}\nRun 'snugc {} --help' for its flags.", printable(error.what()), command.name);
  }
}

// What goes to a pipe is not folded, so that grep finds a flag and its meaning on one line.
size_t output_columns() { return os::terminal_columns(stdout).value_or(SIZE_MAX); }

bool is_help_flag(const std::string& word) { return word == "-h" || word == "--help"; }

int print(const std::string& text) {
  fmt::print("{}", text);
  return 0;
}

int run_words(std::span<const std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) fail(Fault::invalid, "a command is required\n\n{}", program_help(commands, SIZE_MAX));
  if (words[0] == "--version") return print("snugc " SNUGC_VERSION "\n");
  if (words[0] == "help" || is_help_flag(words[0])) {
    return print(words.size() > 1 ? command_help(find_command(commands, words[1]), output_columns())
                                  : program_help(commands, output_columns()));
  }
  const Command& command = find_command(commands, words[0]);
  words = words.subspan(1);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), is_help_flag))
    return print(command_help(command, output_columns()));
  check_flags(commands, command, words);
  parse(command, words);
  return command.run();
}

int run_command_line(int argc, char** argv) {
  os::prepare_standard_streams();
  use_colour(wants_colour(stdout));
  const int status = run_words(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
  if (std::fflush(stdout) != 0) fail(Fault::invalid, "cannot write to standard output");
  return status;
}

// The message was styled for standard output, which may lead somewhere else.
int report_failure(Fault fault, const char* message) {
  use_colour(wants_colour(stderr));
  std::fprintf(stderr, "snugc: %s %s\n", styled(Style::error, "error:").c_str(), unstyled(message).c_str());
  return static_cast<int>(fault);
}

}  // namespace
}  // namespace snugc

int main(int argc, char** argv) {
  using snugc::Fault;
  try {
    return snugc::run_command_line(argc, argv);
  } catch (const snugc::Error& error) {
    return snugc::report_failure(error.fault(), error.what());
  } catch (const std::bad_alloc&) {
    return snugc::report_failure(Fault::internal, "out of memory");
  } catch (const std::exception& error) {
    if (std::ferror(stdout) != 0)
      return snugc::report_failure(Fault::invalid, "cannot write to standard output");
    return snugc::report_failure(Fault::internal, error.what());
  }
}
