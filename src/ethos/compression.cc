// A weight's code is twice its magnitude, plus one if it is negative. A *section* maps codes to indices: up
// to 32 through a palette, and the rest in order after those. It may also take out the zeros, and give the
// length of the run of them that follows each weight. Its *slices* write indices and runs in Golomb-Rice
// codes, each with divisors of its own.
//
// Sections are found by halving the stream wherever the histograms of the halves promise fewer bits. Slices
// are a shortest path through the divisors. Only forms that Arm's own encoder writes are used.
#include "ethos/compression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/integers.h"
#include "ethos/npu.h"

namespace snugc::ethos {
namespace {

constexpr int code_count = 512;
constexpr int most_palette_codes = 32;
constexpr int64_t most_slice_values = 32767;
constexpr int64_t least_section_weights = 256;
constexpr int64_t group_values = 16;  // slices start at multiples of this
constexpr int64_t slice_bits = 36;    // its header, and what its last chunk wastes
constexpr int64_t impossible_bits = int64_t{1} << 40;

// Modes 0 to 5 divide by 2^mode. The next six do too, but allow no quotient above 2, which saves that one a
// bit. The last writes indices as they are.
constexpr int divisors = 6;
constexpr int plain_mode = 2 * divisors;
constexpr int index_modes = plain_mode + 1;
constexpr int run_modes = 4;

using Histogram = std::array<int32_t, code_count>;

int code_of(int weight) { return weight < 0 ? 1 - 2 * weight : 2 * weight; }
int bits_for(int most) { return static_cast<int>(std::bit_width(static_cast<unsigned>(most))); }

struct Mapping {
  bool has_runs = false;
  std::vector<int> palette;
  int first_direct_code = 0;
  int code_bits = 2;
  int plain_bits = 0;  // 0 if some indices are in the palette and others are not
  int64_t bits = impossible_bits;

  int direct_index(int code) const { return code - first_direct_code + static_cast<int>(palette.size()); }

  int64_t bits_of(int index, int mode) const {
    if (mode == plain_mode) return plain_bits > 0 ? plain_bits : impossible_bits;
    const int shift = mode % divisors, quotient = index >> shift;
    if (quotient > (mode < divisors ? 31 : 2)) return impossible_bits;
    return shift + (mode < divisors ? quotient + 1 : std::min(quotient + 1, 2));
  }

  std::array<int, code_count> indices() const {
    std::array<int, code_count> all{};
    for (int code = 0; code < code_count; ++code) all[code] = direct_index(code);
    for (int index = static_cast<int>(palette.size()) - 1; index >= 0; --index) all[palette[index]] = index;
    return all;
  }
};

// Were it one slice. `codes` are those that it writes, the commonest first.
Mapping mapping_of(const Histogram& counts, const std::vector<int>& codes, bool has_runs, int palette_codes) {
  const auto [least, most] = std::ranges::minmax(codes);
  Mapping mapping{has_runs, {codes.begin(), codes.begin() + palette_codes}, std::min(least, 31)};
  mapping.code_bits = std::max(2, bits_for(palette_codes > 0 ? std::ranges::max(mapping.palette) : most));
  if (palette_codes == 1) mapping.palette.push_back(codes[0]);
  if (palette_codes == 0) mapping.plain_bits = mapping.code_bits;
  if (palette_codes == std::ssize(codes)) {
    mapping.plain_bits = bits_for(static_cast<int>(mapping.palette.size()) - 1);
  } else if (mapping.direct_index(most) >= code_count) {
    return mapping;
  }

  // Indices of one quotient by each divisor cost the same, so the counts are folded in half again and again.
  std::array<int64_t, code_count> quotients{};
  int64_t values = 0;
  int most_index = 0;
  for (int rank = 0; rank < std::ssize(codes); ++rank) {
    const int index = rank < palette_codes ? rank : mapping.direct_index(codes[rank]);
    quotients[index] += counts[codes[rank]];
    values += counts[codes[rank]];
    most_index = std::max(most_index, index);
  }
  int64_t best_bits = mapping.plain_bits > 0 ? values * mapping.plain_bits : impossible_bits;
  for (int shift = 0; shift < divisors; ++shift, most_index /= 2) {
    int64_t bits = values * (shift + 1) - (most_index == 2 ? quotients[2] : 0);
    for (int quotient = 1; quotient <= most_index; ++quotient) {
      bits += quotient * quotients[quotient];
      quotients[quotient / 2] += std::exchange(quotients[quotient], 0);
    }
    if (most_index <= 31) best_bits = std::min(best_bits, bits);
  }
  int64_t run_bits = has_runs ? impossible_bits : 0;
  for (int shift = 0; has_runs && shift < run_modes; ++shift)
    run_bits = std::min(run_bits, (values + 1) * (shift + 1) + (counts[0] >> shift));
  mapping.bits = slice_bits + 13 + std::ssize(mapping.palette) * mapping.code_bits + best_bits + run_bits;
  return mapping;
}

Mapping best_mapping(const Histogram& counts) {
  std::vector<int> codes;
  for (int code = 0; code < code_count; ++code) {
    if (counts[code] > 0) codes.push_back(code);
  }
  std::ranges::partial_sort(codes,
                            codes.begin() + std::min<int64_t>(most_palette_codes + 1, std::ssize(codes)), {},
                            [&](int code) { return std::pair(-counts[code], code); });
  Mapping best;
  for (const bool has_runs : {false, true}) {
    if (has_runs && codes[0] != 0) break;
    // A slice has at least one index, so the first of nothing but zeros is written as a weight.
    Histogram lone_zero{1};
    const bool is_all_zeros = has_runs && codes.size() == 1;
    if (has_runs && !is_all_zeros) codes.erase(codes.begin());
    for (const int palette_codes : {0, std::min(most_palette_codes, static_cast<int>(codes.size()))}) {
      Mapping mapping = mapping_of(is_all_zeros ? lone_zero : counts, codes, has_runs, palette_codes);
      if (is_all_zeros) mapping.bits += counts[0] >> (run_modes - 1);
      if (mapping.bits < best.bits) best = std::move(mapping);
    }
  }
  return best;
}

struct Section {
  std::span<const int16_t> weights;
  Mapping mapping;
};

// Appends the sections, adds to `counts`, and returns their bits.
int64_t find_sections(std::span<const int16_t> weights, std::vector<Section>& sections, Histogram& counts) {
  const size_t first = sections.size();
  Histogram own{};
  int64_t halves_bits = impossible_bits;
  if (std::ssize(weights) < 2 * least_section_weights) {
    for (const int16_t weight : weights) ++own[code_of(weight)];
  } else {
    const auto half = static_cast<size_t>(round_up(std::ssize(weights) / 2, least_section_weights / 4));
    halves_bits = find_sections(weights.first(half), sections, own);
    halves_bits += find_sections(weights.subspan(half), sections, own);
  }
  std::ranges::transform(counts, own, counts.begin(), std::plus());
  Mapping whole = best_mapping(own);
  // Slices follow what changes within a section, and win back some of what the halves promise.
  if (halves_bits + halves_bits / 100 < whole.bits) return halves_bits;
  sections.resize(first);
  return sections.emplace_back(weights, std::move(whole)).mapping.bits;
}

class BitWriter {
 public:
  void put(uint32_t value, int bits) {
    pending_ |= uint64_t{value & ((1U << bits) - 1)} << pending_bits_;
    for (pending_bits_ += bits; pending_bits_ >= 8; pending_bits_ -= 8, pending_ >>= 8)
      bytes_.push_back(static_cast<uint8_t>(pending_));
  }

  // Three ones end a stream, and more of them pad it.
  std::vector<uint8_t> finish() && {
    put(7, 3);
    put(UINT8_MAX, (8 - pending_bits_) % 8);
    bytes_.resize(round_up(std::ssize(bytes_), alignment_bytes), UINT8_MAX);
    return std::move(bytes_);
  }

 private:
  std::vector<uint8_t> bytes_;
  uint64_t pending_ = 0;
  int pending_bits_ = 0;
};

// The indices or the runs of a slice. Quotients go in chunks of a fixed number of cells, where a cell counts
// up to `most_per_cell` and a full one carries on into the next. The remainders of what a chunk finishes
// follow a chunk later.
class Lane {
 public:
  Lane(std::span<const int> values, int shift, int cells, int most_per_cell, bool carries)
      : values_(values), shift_(shift), cells_(cells), most_per_cell_(most_per_cell), carries_(carries) {}

  struct Chunk {
    uint32_t any = 0;  // a bit for each cell that is not empty
    uint32_t two = 0;  // a bit for each of those
    int used_cells = 0;
  };

  int64_t finished() const { return finished_; }
  bool has_more() const { return finished_ < std::ssize(values_); }
  int cells() const { return cells_; }

  Chunk next_chunk() {
    Chunk chunk;
    for (int cell = 0; cell < cells_ && has_more(); ++cell) {
      const int count = std::min((values_[finished_] >> shift_) - counted_, most_per_cell_);
      if (count > 0) {
        chunk.any |= 1U << cell;
        chunk.two |= static_cast<uint32_t>(count - 1) << chunk.used_cells++;
      }
      counted_ += count;
      if (count == most_per_cell_ && carries_) continue;
      counted_ = 0;
      ++finished_;
    }
    return chunk;
  }

  void put_remainders(BitWriter& out, int64_t end) {
    for (; written_ < end; ++written_) out.put(values_[written_], shift_);
  }

 private:
  std::span<const int> values_;
  int shift_, cells_, most_per_cell_;
  bool carries_;
  int64_t finished_ = 0, written_ = 0;
  int counted_ = 0;
};

struct Slice {
  Range values;
  int index_mode = 0;
  int run_mode = 0;
};

class SectionWriter {
 public:
  explicit SectionWriter(const Section& section) : mapping_(section.mapping) {
    const std::array<int, code_count> indices = mapping_.indices();
    const bool is_all_zeros = std::ranges::count(section.weights, 0) == std::ssize(section.weights);
    if (mapping_.has_runs) runs_.push_back(0);
    for (const int16_t weight : section.weights) {
      if (mapping_.has_runs && weight == 0 && !(is_all_zeros && indices_.empty())) {
        ++runs_.back();
        continue;
      }
      indices_.push_back(indices[code_of(weight)]);
      if (mapping_.has_runs) runs_.push_back(0);
    }
  }

  void write(BitWriter& out) const {
    for (const Slice& whole : best_slices()) {
      for (int64_t first = whole.values.first; first < whole.values.end; first += most_slice_values) {
        const Slice slice = {
            {first, std::min(first + most_slice_values, whole.values.end)}, whole.index_mode, whole.run_mode};
        put_header(out, slice);
        put_chunks(out, slice);
      }
    }
  }

 private:
  // The run before the first weight belongs to the first slice.
  std::span<const int> runs_of(Range values) const {
    if (!mapping_.has_runs) return {};
    return std::span(runs_).first(values.end + 1).subspan(values.first == 0 ? 0 : values.first + 1);
  }

  Range group(int64_t index) const {
    return {index * group_values, std::min<int64_t>((index + 1) * group_values, std::ssize(indices_))};
  }

  std::vector<Slice> best_slices() const {
    // Lanes of 16 bits, which the sum of a group cannot overflow.
    constexpr int64_t never_bits = 4000;
    using Bits = std::array<uint16_t, 16>;
    std::vector<Bits> index_bits(std::ranges::max(indices_) + 1);
    for (int index = 0; index < std::ssize(index_bits); ++index) {
      for (int mode = 0; mode < index_modes; ++mode)
        index_bits[index][mode] = static_cast<uint16_t>(std::min(mapping_.bits_of(index, mode), never_bits));
    }

    const int states = index_modes * (mapping_.has_runs ? run_modes : 1);
    const int64_t groups = ceil_div(std::ssize(indices_), group_values);
    std::vector<int64_t> totals(states);
    std::vector<uint64_t> switched(groups);  // a bit for each state that starts a slice there
    std::vector<int> cheapest(groups + 1);   // state, before each group
    for (int64_t at = 0; at < groups; ++at) {
      Bits bits{};
      for (int64_t value = group(at).first; value < group(at).end; ++value) {
        const Bits more = index_bits[indices_[value]];
        for (size_t mode = 0; mode < bits.size(); ++mode) bits[mode] += more[mode];
      }
      std::array<int64_t, run_modes> run_bits{};
      for (const int run : runs_of(group(at))) {
        for (int shift = 0; shift < run_modes; ++shift) run_bits[shift] += (run >> shift) + 1 + shift;
      }
      const int64_t fresh_bits = totals[cheapest[at]] + slice_bits;
      for (int state = 0; state < states; ++state) {
        if (fresh_bits < totals[state]) switched[at] |= uint64_t{1} << state;
        const int64_t own_bits = bits[state % index_modes];
        totals[state] = std::min(totals[state], fresh_bits) + run_bits[state / index_modes] +
                        (own_bits >= never_bits ? impossible_bits : own_bits);
      }
      cheapest[at + 1] = static_cast<int>(std::ranges::min_element(totals) - totals.begin());
    }

    std::vector<Slice> slices;
    for (int64_t end = groups, first = groups - 1; end > 0; --first) {
      const int state = cheapest[end];
      if (first > 0 && (switched[first] >> state & 1) == 0) continue;
      slices.push_back({{group(first).first, group(end - 1).end}, state % index_modes, state / index_modes});
      end = first;
    }
    std::ranges::reverse(slices);
    return slices;
  }

  void put_header(BitWriter& out, const Slice& slice) const {
    constexpr int no_runs = 6, no_divisor = 7;
    const bool is_first = slice.values.first == 0;
    out.put(mapping_.has_runs ? slice.run_mode : no_runs, 3);
    out.put(static_cast<uint32_t>(slice.values.size() - 1), 15);
    out.put(slice.index_mode == plain_mode ? no_divisor : slice.index_mode % divisors, 3);
    out.put(slice.index_mode / divisors == 1 ? 1 : 0, 1);
    out.put(is_first ? 1 : 0, 1);
    if (!is_first) return;
    out.put(mapping_.first_direct_code, 5);
    out.put(std::max(static_cast<int>(mapping_.palette.size()) - 1, 0), 5);
    out.put(mapping_.code_bits - 2, 3);
    for (const int code : mapping_.palette) out.put(code, mapping_.code_bits);
  }

  // The decoder asks for a chunk of whichever lane is not far ahead of the other.
  void put_chunks(BitWriter& out, const Slice& slice) const {
    constexpr int64_t most_lead = 8;
    const bool is_plain = slice.index_mode == plain_mode;
    const int shift = is_plain ? mapping_.plain_bits : slice.index_mode % divisors;
    Lane indices({&indices_[slice.values.first], static_cast<size_t>(slice.values.size())}, shift,
                 shift >= divisors ? 8 : 12, 2, slice.index_mode < divisors);
    Lane runs(runs_of(slice.values), slice.run_mode, slice.run_mode < 3 ? 12 : 8, 1, true);
    for (bool is_busy = true; is_busy;) {
      const int64_t indices_due = indices.finished(), runs_due = runs.finished();
      const bool sends_indices =
          indices.has_more() && (!runs.has_more() || indices_due - runs_due < most_lead);
      const bool sends_runs = runs.has_more() && (!indices.has_more() || indices_due >= runs_due);
      const Lane::Chunk chunk = sends_indices ? indices.next_chunk() : Lane::Chunk{};
      if (sends_indices && !is_plain) out.put(chunk.any, indices.cells());
      if (sends_runs) out.put(runs.next_chunk().any, runs.cells());
      out.put(chunk.two, chunk.used_cells);
      indices.put_remainders(out, indices_due);
      runs.put_remainders(out, runs_due);
      is_busy = sends_indices || sends_runs;
    }
  }

  const Mapping& mapping_;
  std::vector<int> indices_;
  std::vector<int> runs_;  // before the first index, and after each
};

}  // namespace

std::vector<uint8_t> compress(std::span<const int16_t> weights) {
  std::vector<Section> sections;
  Histogram counts{};
  find_sections(weights, sections, counts);
  BitWriter out;
  for (const Section& section : sections) SectionWriter(section).write(out);
  return std::move(out).finish();
}

}  // namespace snugc::ethos
