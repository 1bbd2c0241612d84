#pragma once

#include <map>
#include <mutex>

namespace snugc {

// The results of a pure function, for any thread. They are kept for good, so the keys must be few.
template <typename Key, typename Value>
class Memo {
 public:
  template <typename Make>
  const Value& of(const Key& key, Make make) {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return (found != values_.end() ? found : values_.emplace(key, make()).first)->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value> values_;
};

}  // namespace snugc
