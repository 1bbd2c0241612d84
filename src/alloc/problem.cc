#include "alloc/problem.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>

#include "base/error.h"
#include "base/integers.h"

namespace snugc::alloc {
namespace {

// The same bytes at the same times, as pieces that are not empty and do not overlap.
std::vector<Piece> disjoint_pieces(std::vector<Piece> pieces) {
  std::erase_if(pieces, [](const Piece& p) { return p.size_bytes == 0 || p.end_time <= p.first_time; });
  if (pieces.size() <= 1) return pieces;
  std::ranges::stable_sort(pieces, {}, &Piece::first_time);

  // From each address up to the next key: the time until which earlier pieces hold those bytes.
  std::map<int64_t, int64_t> held_until = {{0, std::numeric_limits<int64_t>::min()}};
  const auto split_at = [&](int64_t address) {
    return held_until.emplace(address, std::prev(held_until.upper_bound(address))->second).first;
  };
  std::vector<Piece> disjoint;
  for (const Piece& piece : pieces) {
    const auto last = split_at(piece.offset_bytes + piece.size_bytes);
    for (auto run = split_at(piece.offset_bytes); run != last; ++run) {
      if (run->second >= piece.end_time) continue;
      const int64_t first_time = std::max(run->second, piece.first_time);
      auto next = std::next(run);
      while (next != last && std::max(next->second, piece.first_time) == first_time) {
        next = held_until.erase(next);
      }
      disjoint.push_back({first_time, piece.end_time, run->first, next->first - run->first});
      run->second = piece.end_time;
    }
  }
  return disjoint;
}

// Cuts disjoint pieces the other way: into the longest runs of addresses, each lasting until it grows or
// shrinks. An input of a thousand rows is then one piece at any time, and not a thousand.
std::vector<Piece> widest_pieces(std::vector<Piece> pieces) {
  if (pieces.size() <= 1) return pieces;
  std::vector<std::tuple<int64_t, bool, int64_t, int64_t>> events;  // deaths sort before births
  for (const Piece& piece : pieces) {
    events.emplace_back(piece.first_time, true, piece.offset_bytes, piece.offset_bytes + piece.size_bytes);
    events.emplace_back(piece.end_time, false, piece.offset_bytes, piece.offset_bytes + piece.size_bytes);
  }
  std::ranges::sort(events);

  std::vector<Piece> widest;
  std::map<int64_t, Piece> runs;  // by their end address
  for (const auto& [now, born, first, end] : events) {
    Range touched{first, end};
    for (auto run = runs.lower_bound(first); run != runs.end() && run->second.offset_bytes <= end;) {
      touched = hull(touched, {run->second.offset_bytes, run->first});
      run->second.end_time = now;
      if (run->second.first_time < now) widest.push_back(run->second);
      run = runs.erase(run);
    }
    for (const Range left :
         {born ? touched : Range{touched.first, first}, born ? Range{} : Range{end, touched.end}}) {
      if (!left.empty()) runs[left.end] = {now, now, left.first, left.size()};
    }
  }
  return widest;
}

int64_t grain_of(const std::vector<Group>& groups) {
  int64_t of_starts = 0;
  int64_t of_edges = 0;
  for (const Group& group : groups) {
    invariant(group.alignment_bytes > 0, "alignments are positive");
    of_starts = std::gcd(of_starts, group.alignment_bytes);
    of_edges = std::gcd(of_edges, group.fixed_offset_bytes.value_or(0));
    for (const Piece& piece : group.pieces) {
      of_starts = std::gcd(of_starts, piece.offset_bytes);
      of_edges = std::gcd(of_edges, std::gcd(piece.offset_bytes, piece.size_bytes));
    }
  }
  // Groups that rest on each other start at multiples of what divides every edge, if alignment lets them.
  const bool edges_suffice =
      of_edges > of_starts && std::ranges::all_of(groups, [&](const Group& group) {
        return of_edges % group.alignment_bytes == 0 || group.alignment_bytes % of_edges == 0;
      });
  return edges_suffice ? of_edges : std::max<int64_t>(of_starts, 1);
}

// The times of the births that a death follows. What is alive at any other time is alive at one of these.
std::vector<int64_t> section_times(const std::vector<Range>& lifetimes) {
  std::vector<std::pair<int64_t, bool>> events;  // deaths sort before births
  for (const Range life : lifetimes) events.insert(events.end(), {{life.first, true}, {life.end, false}});
  std::ranges::sort(events);
  std::vector<int64_t> times;
  for (size_t index = 1; index < events.size(); ++index) {
    if (events[index - 1].second && !events[index].second) times.push_back(events[index - 1].first);
  }
  return times;
}

Problem make_padded_problem(const std::vector<Group>& groups, int64_t grain_bytes) {
  Problem problem{.grain_bytes = grain_bytes};
  std::vector<Range> lifetimes;  // one per block
  for (const Group& group : groups) {
    Item item{.first_block = static_cast<int>(problem.blocks.size()),
              .alignment_bytes = std::max(group.alignment_bytes, grain_bytes),
              .fixed_offset_bytes = group.fixed_offset_bytes};
    std::vector<Piece> padded = group.pieces;
    for (Piece& piece : padded) {
      invariant(piece.offset_bytes >= 0 && piece.size_bytes >= 0, "no piece has a negative offset or size");
      item.extent_bytes = std::max(item.extent_bytes, piece.offset_bytes + piece.size_bytes);
      const int64_t padding_bytes = round_up(piece.size_bytes, grain_bytes) - piece.size_bytes;
      problem.most_padding_bytes = std::max(problem.most_padding_bytes, padding_bytes);
      piece.size_bytes += padding_bytes;
    }
    for (const Piece& piece : widest_pieces(disjoint_pieces(std::move(padded)))) {
      problem.blocks.push_back({0, 0, piece.offset_bytes, piece.size_bytes, problem.item_count()});
      lifetimes.push_back({piece.first_time, piece.end_time});
    }
    item.end_block = static_cast<int>(problem.blocks.size());
    problem.items.push_back(item);
    problem.lower_bound_bytes =
        std::max(problem.lower_bound_bytes, group.fixed_offset_bytes.value_or(0) + item.extent_bytes);
  }

  const std::vector<int64_t> times = section_times(lifetimes);
  const auto section_at = [&](int64_t time) {
    return static_cast<int>(std::ranges::lower_bound(times, time) - times.begin());
  };
  problem.load_bytes.resize(times.size() + 1);
  for (size_t index = 0; index < problem.blocks.size(); ++index) {
    Block& block = problem.blocks[index];
    block.first_section = section_at(lifetimes[index].first);
    block.end_section = section_at(lifetimes[index].end);
    problem.load_bytes[block.first_section] += block.size_bytes;
    problem.load_bytes[block.end_section] -= block.size_bytes;
    Item& item = problem.items[block.item];
    item.first_section =
        item.end_section == 0 ? block.first_section : std::min(item.first_section, block.first_section);
    item.end_section = std::max(item.end_section, block.end_section);
  }
  std::partial_sum(problem.load_bytes.begin(), problem.load_bytes.end(), problem.load_bytes.begin());
  problem.load_bytes.pop_back();
  // The padding of the topmost block does not count towards the height.
  for (const int64_t load : problem.load_bytes) {
    problem.lower_bound_bytes = std::max(problem.lower_bound_bytes, load - problem.most_padding_bytes);
  }
  return problem;
}

}  // namespace

Problem make_problem(const std::vector<Group>& groups) {
  return make_padded_problem(groups, grain_of(groups));
}

int64_t height_bytes(const Problem& problem, const Offsets& offsets) {
  int64_t height = 0;
  for (int item = 0; item < problem.item_count(); ++item) {
    height = std::max(height, offsets[item] + problem.items[item].extent_bytes);
  }
  return height;
}

int64_t peak_load_bytes(const std::vector<Group>& groups) {
  const Problem problem = make_padded_problem(groups, 1);
  return problem.load_bytes.empty() ? 0 : std::ranges::max(problem.load_bytes);
}

}  // namespace snugc::alloc
