#include "timing/decode.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <vector>

namespace snugc::timing {
namespace {

using Text = std::string_view;

constexpr Text conditions = "eq$ ne$ cs$ cc$ hs$ lo$ mi$ pl$ vs$ vc$ hi$ ls$ ge$ lt$ gt$ le$";

bool has(Text text, Text part) { return text.find(part) != Text::npos; }

Registers register_named(Text word) {
  constexpr Text by_job[] = {"sl", "fp", "ip", "sp", "lr", "pc"};
  if (const Text* found = std::ranges::find(by_job, word); found != std::end(by_job))
    return Registers{1} << (10 + (found - by_job));
  unsigned number = 0;
  const char* const end = word.data() + word.size();
  if (word.size() < 2 || !has("rsdq", word.substr(0, 1)) || std::from_chars(&word[1], end, number).ptr != end)
    return 0;
  const unsigned words = word[0] == 'q' ? 4 : word[0] == 'd' ? 2 : 1;
  const unsigned first = number * words + (word[0] == 'r' ? 0 : 32);
  return first < 64 ? ((Registers{1} << words) - 1) << first : 0;
}

// One set for each register or range.
std::vector<Registers> registers_in(Text text) {
  std::vector<Registers> sets;
  for (size_t first = 0, end = 0; first < text.size(); first = ++end) {
    while (end < text.size() && std::isalnum(static_cast<unsigned char>(text[end])) != 0) ++end;
    const Registers set = register_named(text.substr(first, end - first));
    if (set == 0) continue;
    if (sets.empty() || text[first - 1] != '-') {
      sets.push_back(set);
    } else {
      sets.back() |= set | (std::bit_floor(set) - std::bit_floor(sets.back()));
    }
  }
  return sets;
}

Registers all_of(const std::vector<Registers>& sets) {
  return std::reduce(sets.begin(), sets.end(), Registers{0}, std::bit_or());
}

bool names_vector(Text text) {
  for (size_t at = text.find('q'); at != Text::npos; at = text.find('q', at + 1)) {
    if (register_named(text.substr(at, 2)) != 0) return true;
  }
  return false;
}

bool sets_lane_flags(Text name) {
  return name.ends_with("8") || name.ends_with("16") || name.ends_with("asx") || name.ends_with("sax");
}

Kind scalar_kind(Text name) {
  if (name.size() == 3 && name[0] == 'b' && is_among(name.substr(1), conditions)) return Kind::branch;
  // The first match decides.
  constexpr std::pair<Kind, Text> kinds[] = {
      {Kind::long_multiply, "smull umull smlal umlal smlsld umaal"},
      {Kind::multiply, "mul mla mls sm usad"},
      {Kind::load_many, "ldrd ldm pop vldm vpop"},
      {Kind::store_many, "strd stm push vstm vpush"},
      {Kind::load, "ldr vldr"},
      {Kind::store, "str vstr"},
      {Kind::dsp, "sxt uxt pkh ssat usat sbfx ubfx bfi bfc rev rbit clz sel q"},
      {Kind::call, "bl$ blx$"},
      {Kind::branch, "b$ bx$ cbz cbnz tbb tbh"},
      {Kind::loop_end, "le$ letp"},
      {Kind::if_then, "it"},
      {Kind::nop, "nop pld"},
      {Kind::divide, "sdiv udiv"},
      {Kind::fpu_divide, "vdiv vsqrt"},
      {Kind::fpu_accumulate, "vfm vfnm vml vnml"},
      {Kind::logic, "vpst"},
      {Kind::vector_integer, "vctp"},
      {Kind::fpu, "v"},
      {Kind::move, "mov add sub lsl$ lsls lsr$ lsrs asr$ asrs ror adr"}};
  for (const auto& [kind, prefixes] : kinds) {
    if (is_among(name, prefixes)) return kind;
  }
  return sets_lane_flags(name) ? Kind::dsp : Kind::logic;
}

Kind vector_kind(Text mnemonic, Text arguments) {
  const size_t bracket = arguments.find('[');
  if (is_among(mnemonic, "vld vst")) {
    if (names_vector(arguments.substr(bracket))) return Kind::vector_gather;
    return mnemonic[1] == 'l' ? Kind::vector_load : Kind::vector_store;
  }
  if (bracket != Text::npos) return Kind::lane_move;
  const bool multiplies = is_among(mnemonic, "vmul vml vrmul vrml vqdm vqrdm vfm vcmul vcmla vcvt");
  return multiplies || has(mnemonic, ".f") ? Kind::vector_multiply : Kind::vector_integer;
}

void describe_access(Instruction& it, Text name, Text arguments) {
  Text data = arguments, address = "sp!";
  if (const size_t bracket = arguments.find('['); bracket != Text::npos) {
    data = arguments.substr(0, bracket);
    address = arguments.substr(bracket);
  } else if (const size_t brace = arguments.find('{'); brace == Text::npos) {
    address = "pc";
  } else if (brace > 0) {
    data = arguments.substr(brace);
    address = arguments.substr(0, brace);
  }
  const std::vector<Registers> bases = registers_in(address);
  const Registers moved = all_of(registers_in(data));
  (is_among(name, "ld vld pop vpop") ? it.results : it.addend) = moved;
  it.words = is_among(name, "ldrd strd") ? 2 : static_cast<uint8_t>(std::popcount(moved));
  it.pointers = all_of(bases);
  if (!bases.empty() && (has(address, "!") || has(address, "],"))) it.advanced = bases[0];
  if (has(data, "p0") || has(data, "P0")) it.implied = lane_flags;
}

void describe_arithmetic(Instruction& it, Text name, Text arguments) {
  std::vector<Registers> sources = registers_in(arguments);
  const std::vector<Registers> named = sources;
  if (is_among(name, "adc sbc rrx") || has(arguments, "rrx")) it.implied |= flags;
  if (is_among(name, "sel vp vcmp vctp vmrs vmsr vadc vsbc") || (sets_lane_flags(name) && !has(name, "xt")))
    it.implied |= lane_flags;
  if (is_among(name, "cmp cmn tst teq vcmp vpt vctp vmrs vmsr")) {
    it.results = flags;
    if (name == "vmrs") it.implied |= all_of(named);
  } else if (!named.empty()) {
    const bool is_pair = it.kind == Kind::long_multiply ||
                         is_among(name, "vmlaldav vmlsldav vmlalv vrmlal vrmlsl vaddlv lsll lsrl asrl") ||
                         is_among(name, "sqrshrl uqrshll sqshll uqshll srshrl urshrl") ||
                         (name == "vmov" && named.size() > 2 && (named[0] | named[1]) <= core_registers);
    const int outputs = is_pair ? 2 : 1;
    it.results = named[0] | named[outputs - 1];
    if (is_among(name, "vidup vddup viwdup vdwdup vshlc")) it.advanced = named[1];
    if (name == "vmov" && named.size() == 4 && !is_pair) it.implied |= named[1];
    const bool is_short = std::ranges::count(arguments, ',') == 1 &&
                          is_among(name, "add sub and orr eor bic adc sbc lsl lsr asr ror mul");
    if (!is_short && !is_among(name, "movt bfi bfc"))
      sources.erase(sources.begin(), sources.begin() + outputs);
    const bool reduces = has(name, "dav") || has(name, "addv") || has(name, "addlv");
    if (is_among(name, "smlal umlal smlsld umaal") ||
        (reduces ? has(name.substr(1), "va") : is_among(name, "vml vnml vfm vfnm vqdmla vqrdmla"))) {
      it.addend = it.results;
    } else if (it.kind == Kind::multiply && sources.size() == 3) {
      it.addend = sources.back();
      sources.pop_back();
    } else if (is_among(name, "sxta uxta")) {
      it.addend = sources.front();
      sources.erase(sources.begin());
    }
    const bool can_set_flags = it.kind == Kind::move || it.kind == Kind::logic || it.kind == Kind::multiply;
    if (can_set_flags && name.ends_with('s') && name != "mls") it.results |= flags;
  }
  const bool shifts = has(arguments, ", ls") || has(arguments, ", asr ") || has(arguments, ", ror ") ||
                      is_among(name, "sxta uxta pkh sbfx ubfx bfi rev rbit");
  if (shifts && !sources.empty()) {
    it.shifted = sources.back();
    sources.pop_back();
    if (it.kind == Kind::move) it.kind = Kind::logic;
  }
  it.operands |= all_of(sources);
}

}  // namespace

bool is_among(Text name, Text prefixes) {
  for (size_t first = 0, end = 0; first < prefixes.size(); first = end + 1) {
    end = std::min(prefixes.find(' ', first), prefixes.size());
    const Text prefix = prefixes.substr(first, end - first);
    if (prefix.ends_with('$') ? name == prefix.substr(0, prefix.size() - 1) : name.starts_with(prefix))
      return true;
  }
  return false;
}

Instruction decode(Text mnemonic, Text arguments, bool is_conditional) {
  Text name = mnemonic.substr(0, mnemonic.find('.'));
  if (is_conditional && name.size() > 2 && is_among(name.substr(name.size() - 2), conditions))
    name.remove_suffix(2);
  Instruction it = {.kind = names_vector(arguments) ? vector_kind(mnemonic, arguments) : scalar_kind(name)};
  if (it.kind == Kind::branch || it.kind == Kind::call) {
    if (is_among(name, "bx blx tbb tbh")) {
      it.operands = all_of(registers_in(arguments));
    } else if (name != "b" && name != "bl") {
      it.operands = flags;
    }
  } else if (it.accesses_memory()) {
    describe_access(it, name, arguments);
  } else if (it.kind == Kind::if_then) {
    it.implied = flags;
  } else if (it.kind != Kind::loop_end && it.kind != Kind::nop) {
    if (is_conditional) it.operands = flags;
    describe_arithmetic(it, name, arguments);
  }
  return it;
}

}  // namespace snugc::timing
