#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace snugc {

template <typename Id>
constexpr int index_of(Id id) {
  return static_cast<int>(id);
}

// The first `count` ids, for range-based loops.
template <typename Id>
struct IdRange {
  struct Iterator {
    int index;
    Id operator*() const { return static_cast<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  int count = 0;
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }
};

// A vector that only its own kind of id can index.
template <typename Id, typename T>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(int count, const T& value = T()) : items_(count, value) {}

  decltype(auto) operator[](Id id) { return items_.at(static_cast<size_t>(id)); }
  decltype(auto) operator[](Id id) const { return items_.at(static_cast<size_t>(id)); }

  Id add(T item) {
    items_.push_back(std::move(item));
    return static_cast<Id>(items_.size() - 1);
  }

  int size() const { return static_cast<int>(items_.size()); }
  bool empty() const { return items_.empty(); }
  IdRange<Id> ids() const { return {size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool operator==(const IdVector&) const = default;

 private:
  std::vector<T> items_;
};

}  // namespace snugc
