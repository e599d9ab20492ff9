// The definition of a problem: its parameters, tensors, input families, reference and variants.
#pragma once

#include <kbench/types.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "problem/variant.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/value.hpp"

namespace kbench {

// Maps a parameter's name to its new value: an expression over the timed case's parameters.
using ParamOverrides = std::map<std::string, std::string>;

struct Dtype {
  std::string name;
  Type storage_type;
  double roundoff;  // The maximum relative error of one rounding.
};

struct Param {
  enum class Kind { size, integer, real, dtype };
  std::string name;
  Kind kind = Kind::size;
  Value default_value;
  std::optional<double> min, max;
  std::string description;
};

// Specifies the values of one input tensor. docs/problems.md explains each field.
struct Distribution {
  enum class Kind { normal, uniform, integers };
  Kind kind = Kind::normal;
  double mean = 0, standard_deviation = 1;
  std::string low = "0", high = "1";  // Numbers, or expressions if `kind` is `integers`.
  double octaves = 0, row_octaves = 0;
  Index nonzero_count = 0;
  std::optional<double> spike_value;
  double spike_fraction = 0;
  bool is_spike_last = false;
  fs::path file;
  std::vector<double> literal_values;

  [[nodiscard]] bool is_random() const { return file.empty() && literal_values.empty(); }
};

struct Tensor {
  enum class Role { input, output, in_out };
  std::string name;
  Role role = Role::input;
  std::optional<Type> type;  // The case's dtype if empty.
  Strings shape;             // One integer expression for each dimension.
  // If set, it replaces each input family's shared distribution.
  std::optional<Distribution> distribution;

  [[nodiscard]] bool is_read() const { return role != Role::output; }
  [[nodiscard]] bool is_written() const { return role != Role::input; }
};

// A named set of distributions for the input tensors. A config's named case is also an InputFamily:
// it has `param_overrides`, and usually literal inputs.
struct InputFamily {
  std::string name;
  std::map<std::string, Distribution> inputs;  // Keyed by the name of each tensor that is read.
  std::optional<ParamOverrides> param_overrides;
  Strings dtypes;          // The dtypes that it applies to, or empty for all.
  bool is_strict = false;  // It is used only with --strict.
  bool is_exact = false;   // Outputs must match with zero tolerance.
};

struct EntryPoint {
  std::string name;
  Strings arguments;
};

// The PyTorch implementation and calling convention of a problem.
struct TorchSpec {
  fs::path source;  // The file that the PyTorch baselines run.
  std::string calling_convention =
      "{}";  // JSON that tells the adapter how to call a model or a `forward`.
};

// The properties of a PyTorch model that verification depends on.
struct ModelTraits {
  double term_count = 1;           // The number of terms in the model's longest sum.
  bool has_discontinuity = false;  // It has a discontinuous operation, such as round or argmax.
  Strings parameter_names;         // The names of its floating-point parameters and buffers.
};

struct Problem {
  std::string name;
  std::string description;
  std::string target;         // The name or path that selects it on a command line.
  std::string hash;           // Covers everything that determines a verdict, but not the variants.
  std::vector<Param> params;  // The last parameter is dtype.
  Strings dtypes;
  std::vector<Tensor> tensors;
  std::vector<EntryPoint> entry_points;
  BuildSpec reference;
  std::vector<InputFamily> families;
  std::vector<ParamOverrides> edge_shapes;
  std::string flops_expression;  // An expression, or empty.
  std::string compute_unit;      // The hardware unit that bounds FLOP/s: "fma", "tensor" or empty.
  std::vector<Variant> variants;
  TorchSpec torch;
  ModelTraits model;       // Set only if the problem is a PyTorch model.
  Paths definition_files;  // The config, and the files that its reference and its inputs come from.
};

// Whether `problem` comes from a PyTorch model file in KernelBench format.
inline bool is_model(const Problem& problem) {
  return is_python_file(problem.reference.sources[0]);
}

// Throws UsageError if `name` is not a dtype.
const Dtype& get_dtype_by_name(const std::string& name);

// If `name` is not a parameter, throws a UsageError that suggests the closest name.
const Param& get_param_by_name(const Problem& problem, const std::string& name);

// Parses `text` from a flag or a config. Throws UsageError if it is invalid or out of range.
Value parse_value(const Problem& problem, const Param& param, const std::string& text);
// Returns "--in-features" for in_features. A name that collides with one of kbench's flags gets a
// prefix: seed becomes "--param-seed".
std::string get_flag_name(const Param& param);

}  // namespace kbench
