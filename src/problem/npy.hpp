// Parses the header of a NumPy .npy file, which can supply an input tensor.
#pragma once

#include <kbench/types.hpp>
#include <vector>

#include "util/files.hpp"

namespace kbench {

struct NpyHeader {
  Type type;
  std::vector<Index> shape;
  Index element_count;
  std::size_t data_offset;
};

// Throws UsageError unless `path` contains a complete, little-endian, C-order numeric array.
NpyHeader read_npy_header(const fs::path& path);

}  // namespace kbench
