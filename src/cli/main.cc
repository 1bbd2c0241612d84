// The command line. CLI11 is slow to compile, so this is the only file that sees it.
#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace snugc {
namespace {

void add_flag(CLI::App& parser, const Flag& flag) {
  const auto take_all = [&flag](const std::vector<std::string>& values) {
    std::ranges::for_each(values, flag.take);
  };
  CLI::Option* option = nullptr;
  if (flag.value.empty()) {
    option = parser.add_flag_callback(
        flag.names, [&flag] { flag.take(""); }, flag.help);
  } else if (flag.count == Flag::Count::once) {
    option = parser.add_option_function<std::string>(flag.names, flag.take, flag.help);
  } else {
    option = parser.add_option_function<std::vector<std::string>>(flag.names, take_all, flag.help)
                 ->allow_extra_args(flag.count == Flag::Count::list);
  }
  option->type_name(flag.value)->required(flag.required);
  if (!flag.choices.empty()) option->transform(CLI::IsMember(flag.choices, CLI::ignore_case).description(""));
  if (!flag.group.empty()) option->group(flag.group);
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Compiles neural networks to C that needs little RAM.", "snugc");
  app.set_version_flag("--version", "snugc " SNUGC_VERSION);
  app.require_subcommand(0, 1);
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.summary);
    for (const Flag& flag : command.flags) add_flag(parser, flag);
    parser.footer("Examples:\n  " + join(command.examples, "\n  "));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fail(Fault::invalid, "{}\nRun with --help for the commands and their flags.", printable(error.what()));
  }
  if (app.get_subcommands().empty()) fail(Fault::invalid, "a command is required\n{}", app.help());
  const int status = std::ranges::find(commands, app.get_subcommands()[0]->get_name(), &Command::name)->run();
  if (std::fflush(stdout) != 0) fail(Fault::invalid, "cannot write to standard output");
  return status;
}

int report_failure(Fault fault, const char* message) {
  std::fprintf(stderr, "snugc: error: %s\n", message);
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
    return snugc::report_failure(Fault::internal, error.what());
  }
}
