#include "verify/inputs.hpp"

#include <cstdint>

#include "problem/expression.hpp"
#include "problem/npy.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"

namespace kbench {
namespace {

void upload_elements(Device& device, View destination, const void* data, Type type) {
  const std::size_t bytes = destination.count * get_size_bytes(type);
  if (type == destination.type) return device.copy(destination.data, data, bytes);
  const auto staging_buffer = device.allocate(bytes);
  device.copy(staging_buffer.get(), data, bytes);
  device.convert(destination, {staging_buffer.get(), type, destination.count});
  device.synchronize();
}

RandomFillParams resolve_distribution(const Distribution& distribution, const Case& problem_case,
                                      View destination, std::uint64_t tensor_seed) {
  RandomFillParams params{static_cast<RandomFillParams::Kind>(distribution.kind), distribution.mean,
                          distribution.standard_deviation};
  if (distribution.kind == Distribution::Kind::uniform) {
    params.offset = parse_real(distribution.low);
    params.scale = parse_real(distribution.high) - params.offset;
  } else if (distribution.kind == Distribution::Kind::integers) {
    params.offset = static_cast<double>(evaluate_expression(distribution.low, problem_case.values));
    params.scale =
        static_cast<double>(evaluate_expression(distribution.high, problem_case.values)) -
        params.offset + 1;
  }
  params.octaves = distribution.octaves;
  params.row_octaves = distribution.row_octaves;
  if (distribution.nonzero_count > 0) {
    params.nonzero_fraction =
        static_cast<double>(distribution.nonzero_count) / static_cast<double>(destination.count);
  }
  if (distribution.spike_value) {
    params.spike_value = *distribution.spike_value;
    params.spike_fraction = distribution.spike_fraction;
    params.spike_index = distribution.is_spike_last
                             ? destination.count - 1
                             : static_cast<Index>(tensor_seed % destination.count);
  }
  params.seed = tensor_seed;
  return params;
}

}  // namespace

void generate_input(Device& device, View destination, const Tensor& tensor, const Trial& trial,
                    std::uint64_t seed) {
  const Distribution& distribution = trial.family->inputs.at(tensor.name);
  if (!distribution.literal_values.empty())
    return upload_elements(device, destination, distribution.literal_values.data(), Type::f64);
  if (!distribution.file.empty()) {
    const NpyHeader header = read_npy_header(distribution.file);
    if (header.element_count != destination.count) {
      throw UsageError("{} changed during the run: it has {} elements, expected {}",
                       distribution.file.string(), header.element_count, destination.count);
    }
    const std::string bytes = read_file(distribution.file, SIZE_MAX);
    return upload_elements(device, destination, &bytes[header.data_offset], header.type);
  }
  // The hash is one-way, so that a variant cannot predict later inputs from earlier ones.
  const std::uint64_t tensor_seed =
      hash_to_uint64(fmt::format("{} {} {} {} {}", seed, trial.problem_case.get_label(),
                                 trial.family->name, trial.iteration, tensor.name));
  RandomFillParams params =
      resolve_distribution(distribution, trial.problem_case, destination, tensor_seed);
  params.row_length = trial.problem_case.get_shape(tensor).back();
  device.fill_random(destination, params);
}

}  // namespace kbench
