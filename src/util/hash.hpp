// One-way hashes, for cache keys, identities and input seeds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kbench {

// Returns the hash of `text` as 32 hexadecimal digits.
std::string hash_text(std::string_view text);
// Returns the first 64 bits of the same hash.
std::uint64_t hash_to_uint64(std::string_view text);

}  // namespace kbench
