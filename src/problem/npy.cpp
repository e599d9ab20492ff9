#include "problem/npy.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "util/error.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// NumPy has the same limit.
constexpr std::size_t kMaxHeaderBytes = 10'000;

}  // namespace

NpyHeader read_npy_header(const fs::path& path) {
  const auto make_error = [&](std::string_view reason) {
    return UsageError("{}: {}", path.string(), reason);
  };
  std::string prefix(kMaxHeaderBytes, '\0');
  std::ifstream(path, std::ios::binary).read(prefix.data(), kMaxHeaderBytes);
  if (!prefix.starts_with("\x93NUMPY"))
    throw make_error("not a .npy file; write it with numpy.save");

  // The header's length field has two bytes in version 1, and four in later versions.
  const std::size_t text_offset = prefix[6] == 1 ? 10 : 12;
  std::size_t text_length = 0;
  std::memcpy(&text_length, &prefix[8], text_offset - 8);
  const std::string text = prefix.substr(text_offset, text_length);
  // Each pattern is bounded, since std::regex recurses once for each character.
  const auto extract_field = [&](const char* pattern) {
    const auto groups = search_regex(text, pattern);
    if (!groups) throw make_error("the header does not describe a numeric array");
    return groups->at(1);
  };

  std::string type_code = extract_field(R"('descr': {0,9}'([<>|=]\w{1,9})')");
  if (type_code[0] == '>')
    throw make_error("the array is big-endian; save array.astype(array.dtype.newbyteorder('<'))");
  if (type_code == "|b1") type_code = "|u1";
  const auto* type_name = std::ranges::find(kTypeNames, type_code.substr(1), &TypeName::numpy_code);
  if (type_name == kTypeNames.end())
    throw make_error(fmt::format("the type {} is not supported", type_code));
  if (extract_field(R"('fortran_order': {0,9}(True|False))") != "False") {
    throw make_error("the array is in Fortran order; save numpy.ascontiguousarray(array)");
  }

  NpyHeader header{type_name->type, {}, 0, text_offset + text_length};
  double element_count = 1;
  for (const std::string& extent :
       split(extract_field(R"('shape': {0,9}\(([\d, ]{0,300})\))"), ",")) {
    if (extent.empty()) continue;
    element_count *=
        static_cast<double>(header.shape.emplace_back(std::strtoll(extent.c_str(), {}, 10)));
  }
  if (static_cast<double>(header.data_offset) + element_count * get_size_bytes(header.type) !=
      static_cast<double>(fs::file_size(path))) {
    throw make_error("the file size does not match the header; the file may be truncated");
  }
  header.element_count = static_cast<Index>(element_count);
  return header;
}

}  // namespace kbench
