#include "graph/piece_cache.h"

#include <atomic>
#include <list>
#include <map>

#include "base/per_thread.h"

namespace snugc {
namespace {

constexpr int64_t most_bytes = 24 << 20;
constexpr int64_t entry_overhead_bytes = 256;
// However large they are, so that an operator's few inputs do not evict each other.
constexpr size_t least_entries = 3;

using Key = std::pair<uint64_t, int64_t>;

struct Entries {
  std::list<std::pair<Key, Piece>> newest_first;
  std::map<Key, decltype(newest_first)::iterator> places;
  int64_t bytes = 0;

  void erase(decltype(newest_first)::iterator entry) {
    bytes -= std::ssize(*entry->second) + entry_overhead_bytes;
    places.erase(entry->first);
    newest_first.erase(entry);
  }
};

}  // namespace

PieceCache::PieceCache() {
  static std::atomic<uint64_t> count = 0;
  owner_ = count++;
}

Piece PieceCache::find(int64_t index) const {
  auto& all = per_thread<Entries>();
  const Key key = {owner_, index};
  if (all.newest_first.empty() || all.newest_first.front().first != key) {
    const auto place = all.places.find(key);
    if (place == all.places.end()) return nullptr;
    all.newest_first.splice(all.newest_first.begin(), all.newest_first, place->second);
  }
  return all.newest_first.front().second;
}

Piece PieceCache::keep(int64_t index, std::vector<uint8_t> bytes) const {
  auto& all = per_thread<Entries>();
  all.bytes += std::ssize(bytes) + entry_overhead_bytes;
  all.newest_first.emplace_front(Key{owner_, index},
                                 std::make_shared<const std::vector<uint8_t>>(std::move(bytes)));
  all.places[{owner_, index}] = all.newest_first.begin();
  while (all.bytes > most_bytes && all.places.size() > least_entries)
    all.erase(std::prev(all.newest_first.end()));
  return all.newest_first.front().second;
}

void PieceCache::clear() const {
  auto& all = per_thread<Entries>();
  for (auto place = all.places.lower_bound({owner_, 0});
       place != all.places.end() && place->first.first == owner_;)
    all.erase(place++->second);
}

}  // namespace snugc
