// A board that answers as the input says. Its SerialPort takes the place of the real one when linking.
//
// The input is records, each of which follows its size in one byte. A record is a reply's head from `offset`
// on, and its body; it gets the request's number, a checksum and its flags. A shorter one is sent as it is.
// The checksums of the model and the plan are added to the first reply.
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "board/firmware.h"
#include "cli/serial_flags.h"
#include "fuzz/parts.h"
#include "run/values.h"

namespace snugc {
namespace {

const Compilation& board_model() {
  static const Compilation model = [] {
    CompileOptions options{
        .target = read_yaml_target("cpu: cortex-m4\nmemories:\n  - {name: ram, size: 64K}\n"
                                   "  - {name: flash, size: 1M, read_only: true, bytes_per_cycle: 0.5}\n")};
    options.planning.cascades = false;
    return compile(small_network(), options);
  }();
  return model;
}

void add_identity(Bytes& body) {
  static const Identity identity = identity_of(board_model());
  line_hello hello{};
  if (body.size() < sizeof hello) return;
  std::memcpy(&hello, body.data(), sizeof hello);
  hello.model += identity.model;
  hello.plan += identity.plan;
  std::memcpy(body.data(), &hello, sizeof hello);
}

}  // namespace

struct SerialPort::State {
  std::string records;
  uint32_t sequence = 0;
  bool has_replied = false;
};

SerialPort::SerialPort(const std::string& device, unsigned /*baud*/)
    : state_(std::make_unique<State>(State{read_file(device)})) {}

SerialPort::~SerialPort() = default;

void SerialPort::write(std::string_view bytes, Clock::time_point /*deadline*/) {
  state_->sequence = unframed(bytes.substr(1, bytes.size() - 2)).value().head.sequence;
}

std::string SerialPort::read(Clock::time_point /*deadline*/) {
  std::string& records = state_->records;
  if (records.empty()) fail(Fault::invalid, "lost the port");
  std::string record = records.substr(1, static_cast<uint8_t>(records[0]));
  records.erase(0, 1 + record.size());
  constexpr size_t head_bytes = sizeof(line_head) - offsetof(line_head, offset);
  if (record.size() < head_bytes) return record;
  Frame frame{{.sequence = state_->sequence}, {record.begin() + head_bytes, record.end()}};
  std::memcpy(reinterpret_cast<char*>(&frame.head) + offsetof(line_head, offset), record.data(), head_bytes);
  if (!std::exchange(state_->has_replied, true)) add_identity(frame.body);
  return framed(frame);
}

void read_board(std::string_view input) {
  static const Runs inputs = seeded_runs(small_network(), 1);
  const SerialArguments arguments{.port = {saved_as("port", input)},
                                  .target_path = scratch_path("corrected.yaml").string()};
  RemoteBoard board(board_model(), arguments.port);
  const BoardValidation result = validate_on(board, inputs, {}, std::nullopt);
  to_text(result.validation, small_network());
  board_measurements(board, inputs, result.cost, arguments, true);
  invariant(is_accepted([&] { read_yaml_target(read_file(arguments.target_path)); }),
            "a corrected target can be read");
}

}  // namespace snugc
