#include "cli/serial_flags.h"

#include "base/error.h"
#include "base/text.h"
#include "board/correction.h"
#include "board/firmware.h"
#include "emit/footprint.h"
#include "emit/parts.h"
#include "run/profile.h"

namespace snugc {
namespace {

constexpr std::string_view target_mark = "# Corrected by snugc";

void write_target(const Compilation& model, const RunResult& profiled, const RunCost& cost,
                  const std::string& path) {
  const Target& target = model.options.target;
  write_file(path, fmt::format("{}: {}, on a board that took {} cycles where {} were estimated.\n{}",
                               target_mark, printable(target.name), with_commas(cost.cycles),
                               with_commas(total_cycles(model.plan)),
                               to_yaml(corrected_target(model, profiled.profile, cost.cycles))));
}

}  // namespace

Flags serial_flags(SerialArguments& arguments) {
  Flags flags = {
      {"--port", "DEVICE",
       "Run on the board at this serial port, which holds what `compile --self-test` wrote",
       [&](const std::string& device) {
         if (device.empty()) fail(Fault::invalid, "--port: the device's name is empty");
         arguments.port.device = device;
       }},
      {"--baud", "RATE", "Of that port (default: 115200)",
       [&](const std::string& number) {
         arguments.port.baud = static_cast<unsigned>(parse_number("--baud", number, 1e8));
         if (arguments.port.baud == 0) fail(Fault::invalid, "--baud cannot be 0");
         arguments.has_serial_flags = true;
       }},
      {"--timeout", "SECONDS",
       "The longest wait for a reply (default: 10, and the model's time on a slow board)",
       [&](const std::string& number) {
         arguments.port.timeout_seconds = parse_number("--timeout", number, 1e6);
         arguments.has_serial_flags = true;
       }},
      {"--write-target", "FILE.yaml", "With --profile: write the target, corrected by the measured cycles",
       [&](const std::string& path) {
         check_destination("--write-target", path, "", target_mark);
         arguments.target_path = path;
         arguments.has_serial_flags = true;
       }}};
  for (Flag& flag : flags) flag.group = "Board";
  return flags;
}

void check_serial_flags(const SerialArguments& arguments, const ModelArguments& model, bool profiles) {
  if (!arguments.uses_port()) {
    if (arguments.has_serial_flags) fail(Fault::invalid, "--baud, --timeout and --write-target need --port");
    return;
  }
  if (!model.custom_sources.empty())
    fail(Fault::invalid,
         "a board has its own custom operators, so --port takes --custom-ops and no --custom-source");
  if (arguments.target_path.empty()) return;
  if (!profiles) fail(Fault::invalid, "--write-target needs --profile");
  if (!model.target.npu.empty())
    fail(Fault::invalid, "--write-target corrects a CPU's cycles, so it cannot go with --npu");
}

std::string board_measurements(RemoteBoard& board, const Runs& inputs, const RunCost& cost,
                               const SerialArguments& arguments, bool profiles) {
  const Compilation& model = board.model();
  const Module module = model.module();
  const std::string stack = fmt::format("{}{} bytes of stack{}; {} estimated\n",
                                        cost.stack_bytes < painted_stack_bytes(module) ? "" : "At least ",
                                        with_commas(cost.stack_bytes),
                                        streams_input(module) ? ", with the agent's reading of rows" : "",
                                        with_commas(footprint_of(module).stack_bytes));
  if (board.counter().empty()) {
    constexpr const char* lack = "the board has no free cycle counter that its agent knows; see net_board.h";
    if (profiles) fail(Fault::invalid, "--profile has nothing to measure with: {}", lack);
    return fmt::format("No cycles were measured: {}\n{}", lack, stack);
  }
  std::string text =
      fmt::format("{} cycles on the board, counted by {}; {} estimated\n{}", with_commas(cost.cycles),
                  board.counter(), with_commas(total_cycles(model.plan)), stack);
  if (!profiles) return text;
  const RunResult profiled = board.run_each(inputs, RemoteBoard::Mode::observed).runs.back();
  text = fmt::format("\n{}\n{}", measured_profile_text(model, profiled), text);
  if (arguments.target_path.empty()) return text;
  write_target(model, profiled, cost, arguments.target_path);
  return text + fmt::format("Wrote {}\n", printable(arguments.target_path));
}

}  // namespace snugc
