#include "runtime/layout.hpp"

#include <algorithm>
#include <cstdint>

#include "device/staging.hpp"

namespace kbench {
namespace {

// This exceeds the guaranteed 256 bytes, so that no time depends on the sizes of adjacent tensors.
constexpr std::size_t kTensorAlignment = 4096;

std::size_t get_element_shift(Alignment alignment, std::size_t tensor_index) {
  if (alignment == Alignment::staggered) return 3 * tensor_index % 8;
  return alignment == Alignment::shifted ? 1 : 0;
}

}  // namespace

std::size_t align_offset(std::size_t offset) {
  return (offset + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
}

Layout compute_layout(const Trial& trial) {
  Layout layout;
  for (const auto role : {Tensor::Role::input, Tensor::Role::in_out, Tensor::Role::output}) {
    for (const Tensor& tensor : trial.problem_case.problem->tensors) {
      if (tensor.role != role) continue;
      const Type type = trial.problem_case.get_type(tensor);
      const std::size_t shift = get_element_shift(trial.alignment, layout.tensors.size());
      const TensorLayout tensor_layout{
          &tensor, type, static_cast<Index>(trial.problem_case.count_elements(tensor)),
          layout.size_bytes + kGuardBytes + shift * get_size_bytes(type)};
      layout.tensors.push_back(tensor_layout);
      layout.size_bytes =
          align_offset(tensor_layout.offset + tensor_layout.get_byte_count() + kGuardBytes);
    }
  }
  return layout;
}

std::vector<Operand> make_operands(const EntryPoint& entry, const Case& problem_case,
                                   const Layout& layout) {
  std::vector<Operand> operands;
  for (const std::string& name : entry.arguments) {
    Operand& operand = operands.emplace_back();
    const auto it = std::ranges::find(layout.tensors, name, [](const TensorLayout& tensor_layout) {
      return tensor_layout.tensor->name;
    });
    if (it != layout.tensors.end()) {
      operand = {it->offset, it->get_byte_count(), it->tensor->is_read(), it->tensor->is_written()};
    } else if (const Index* integer = std::get_if<Index>(&problem_case.values.at(name))) {
      operand.integer = *integer;
    } else {
      operand.real = std::get<double>(problem_case.values.at(name));
    }
  }
  return operands;
}

std::uint64_t get_fill_bits(Fill fill, Type type, std::size_t salt) {
  if (fill == Fill::zero) return 0;
  const std::uint64_t sign = std::uint64_t{1} << (8 * get_size_bytes(type) - 1);
  // GPUs generate the NaN whose payload is all ones, so the low bits differ from that pattern.
  std::uint64_t bits = sign - 1 - (3 + salt % 29);
  if (fill == Fill::nan) return is_float(type) ? bits : bits / 3 * 2;
  if (is_float(type)) bits -= std::uint64_t{1} << get_float_format(type).mantissa_bits;
  return fill == Fill::negative_huge ? bits | sign : bits;
}

}  // namespace kbench
