#include "util/hash.hpp"

#include <fmt/format.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <cstdint>

namespace kbench {

std::string hash_text(std::string_view text) {
  const boost::uuids::uuid id =
      boost::uuids::name_generator_sha1(boost::uuids::ns::oid())(text.data(), text.size());
  return fmt::format("{:02x}", fmt::join(id.begin(), id.end(), ""));
}

std::uint64_t hash_to_uint64(std::string_view text) {
  return std::stoull(hash_text(text).substr(0, 16), nullptr, 16);
}

}  // namespace kbench
