#include "kernels/thumb/line.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "timing/decode.h"

namespace snugc::thumb {
namespace {

using Text = std::string_view;
using timing::is_among;
using timing::Kind;
using timing::Registers;

constexpr Registers high_registers = 0xff00;
constexpr Registers link_register = Registers{1} << 14;

bool has(Text text, Text part) { return text.find(part) != Text::npos; }

std::optional<int64_t> immediate_in(Text text) {
  if (!has(text, "#")) return std::nullopt;
  text.remove_prefix(text.find('#') + 1);
  const bool is_hexadecimal = text.starts_with("0x");
  int64_t value = 0;
  std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), text.data() + text.size(), value,
                  is_hexadecimal ? 16 : 10);
  return value;
}

// Of each element that a load or a store moves.
int element_bytes(Text name) {
  if (is_among(name, "ldrb ldrsb strb vldrb vstrb")) return 1;
  return is_among(name, "ldrh$ ldrsh strh$ vldrh vstrh") ? 2 : 4;
}

int lanes_of(Text mnemonic) { return mnemonic.ends_with("8") ? 16 : mnemonic.ends_with("16") ? 8 : 4; }

bool is_narrow_access(const timing::Instruction& it, Text name, Text arguments) {
  const Registers data = it.results | it.addend;
  if (is_among(name, "push pop"))
    return (data & high_registers & ~link_register & ~timing::program_counter) == 0;
  if (name[0] == 'v' || is_among(name, "ldrd strd") || (data & high_registers) != 0) return false;
  const bool is_low = (it.pointers & high_registers) == 0;
  if (is_among(name, "ldm stm")) return is_low && (it.advanced != 0 || (it.results & it.pointers) != 0);
  if (it.advanced != 0 || has(arguments, "lsl")) return false;
  const int64_t offset = immediate_in(arguments).value_or(0), bytes = element_bytes(name);
  if (offset < 0 || offset % bytes != 0) return false;
  if (!has(arguments, "[") || it.pointers == timing::stack_pointer) return bytes == 4 && offset < 1024;
  return is_low && (std::ranges::count(arguments, ',') > int{has(arguments, "#")} + 1 ||
                    (offset < 32 * bytes && !is_among(name, "ldrsb ldrsh")));
}

// As the assembler will choose. A jump is taken to be near.
bool is_narrow(const timing::Instruction& it, Text name, Text arguments, bool is_conditional) {
  if (it.accesses_memory()) return is_narrow_access(it, name, arguments);
  if (it.kind == Kind::branch || it.kind == Kind::if_then || is_among(name, "nop blx")) return true;
  if (name[0] == 'v' || it.shifted != 0) return is_among(name, "rev");
  const Registers results = it.results & timing::core_registers,
                  sources = it.operands & timing::core_registers;
  const std::optional<int64_t> value = immediate_in(arguments);
  const bool is_low = ((results | sources) & high_registers) == 0, updates = (results & sources) != 0;
  const auto is_below = [&](int64_t end) { return value.value_or(0) >= 0 && value.value_or(0) < end; };
  if (is_conditional) name.remove_suffix(2);
  if (!value && (is_among(name, "mov$ cmp$") || (name == "add" && updates))) return true;
  if (sources == timing::stack_pointer && is_among(name, "add$ sub$"))
    return updates ? is_below(512) : name == "add" && (results & high_registers) == 0 && is_below(1024);
  if (!is_low) return false;
  if (is_among(name, "sxtb$ sxth$ uxtb$ uxth$ tst cmn")) return !value;
  if (name == "cmp") return is_below(256);
  if (name.ends_with('s') == is_conditional) return false;
  if (is_among(name, "add sub mov")) return is_below(updates || sources == 0 ? 256 : 8);
  if (is_among(name, "lsl lsr asr")) return value || updates;
  return is_among(name, "mvn neg rsb") ||
         (!value && updates && is_among(name, "and orr eor bic adc sbc mul ror"));
}

}  // namespace

bool Line::ends_block() const {
  return instruction.jumps() || ((instruction.results | instruction.advanced) & timing::stack_pointer) != 0 ||
         is_among(mnemonic, "dls wls lctp");
}

Line describe(Text mnemonic, Text arguments, Text plain, bool is_conditional) {
  Line line = {.mnemonic = std::string(mnemonic),
               .arguments = std::string(arguments),
               .instruction = timing::decode(mnemonic, plain, is_conditional)};
  timing::Instruction& it = line.instruction;
  const Text name = mnemonic.substr(0, mnemonic.find('.'));
  it.bytes = !mnemonic.ends_with(".w") && is_narrow(it, name, plain, is_conditional) ? 2 : 4;
  // A wide shift by a constant is a move of a shifted operand.
  if (!it.is_narrow() && it.kind == Kind::move && is_among(name, "lsl lsr asr ror") && has(plain, "#")) {
    it.kind = Kind::logic;
    it.shifted = it.operands & timing::core_registers;
    it.operands &= ~it.shifted;
  }
  if (it.kind == Kind::if_then) line.governs = static_cast<int>(name.size()) - 1;
  if (is_among(name, "vpst vpt")) line.governs = static_cast<int>(name.size() - name.find('t'));
  line.event.is_taken = it.jumps() && (it.operands != timing::flags || arguments.ends_with('b'));
  if (!it.accesses_memory()) return line;

  const bool is_vector = it.kind >= Kind::vector_load;
  line.event.access_bytes = static_cast<uint8_t>(element_bytes(name));
  line.event.accesses = is_vector ? lanes_of(mnemonic) : it.words;
  line.event.first_address =
      static_cast<uint32_t>(immediate_in(plain.substr(0, plain.find(']'))).value_or(0));
  line.moved_bytes = int64_t{line.event.accesses} * line.event.access_bytes;
  const Text address = has(arguments, "[") ? arguments.substr(arguments.find('[')) : arguments;
  if ((it.pointers & timing::stack_pointer) != 0) {
    line.region = Region::frame;
  } else if (!it.stores() && has(address.substr(0, address.find(',')), "weights")) {
    line.region = Region::weights;
  }
  return line;
}

}  // namespace snugc::thumb
