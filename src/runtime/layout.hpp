// The offsets of a trial's tensors in the shared memory, and the values of their guard bands.
#pragma once

#include <cstdint>

#include "problem/trials.hpp"
#include "worker/protocol.hpp"

namespace kbench {

struct TensorLayout {
  const Tensor* tensor;
  Type type;
  Index count;
  std::size_t offset;

  [[nodiscard]] std::size_t get_byte_count() const { return count * get_size_bytes(type); }
};

// Inputs come first, then in-out tensors, then outputs. Each is between two guard bands.
struct Layout {
  std::vector<TensorLayout> tensors;
  std::size_t size_bytes = 0;
};

Layout compute_layout(const Trial& trial);

// Rounds `offset` up to the alignment of a tensor.
std::size_t align_offset(std::size_t offset);

// Returns one operand for each argument of `entry`.
std::vector<Operand> make_operands(const EntryPoint& entry, const Case& problem_case,
                                   const Layout& layout);

// The value of guard bands and unwritten outputs. No single value exposes every fault: fmaxf
// discards a NaN, and exp maps a very negative number to zero.
enum class Fill { nan, huge, negative_huge, zero };

// `salt` varies the low bits, so that one tensor's fill copied over another's is detected.
std::uint64_t get_fill_bits(Fill fill, Type type, std::size_t salt);

}  // namespace kbench
