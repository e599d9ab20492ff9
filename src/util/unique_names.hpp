#pragma once

#include <string>
#include <unordered_map>

#include "util/text.hpp"

namespace kbench {

// Makes names unique by appending "-2", "-3" and so on, in amortized constant time.
class UniqueNames {
 public:
  // Keeps allocate() from returning any of `names`.
  void reserve(const Strings& names) {
    for (const std::string& name : names) last_suffixes_.try_emplace(name, 1);
  }

  std::string allocate(const std::string& stem) {
    std::string name = stem;
    while (!last_suffixes_.try_emplace(name, 1).second) {
      name = stem + "-" + std::to_string(++last_suffixes_[stem]);
    }
    return name;
  }

 private:
  std::unordered_map<std::string, int> last_suffixes_;  // It has a key for each name in use.
};

}  // namespace kbench
