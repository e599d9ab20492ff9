#include "problem/read_problem.hpp"

#include <algorithm>
#include <cmath>

#include "problem/build_spec.hpp"
#include "problem/document.hpp"
#include "problem/expression.hpp"
#include "util/hash.hpp"
#include "util/paths.hpp"
#include "util/type_names.hpp"

namespace kbench {
namespace {

// `names` lists the enumerators in order. Schema validation guarantees that it contains `name`.
template <class Enum>
Enum parse_enum(const std::string& name, const Strings& names) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

// JSON has no literal for infinity or NaN, so a config writes them as strings.
double parse_json_number(const Json& value) {
  return value.is_number() ? value.get<double>() : std::stod(value.get<std::string>());
}

// The first entry point and the first input family are special. They are selected by `name`,
// because tools may reorder a config's keys.
template <class Item>
void move_to_front(std::vector<Item>& items, std::string_view name) {
  std::stable_partition(items.begin(), items.end(),
                        [name](const Item& item) { return item.name == name; });
}

class ProblemReader {
 public:
  ProblemReader(const Json& config, fs::path directory)
      : config_(config), directory_(std::move(directory)) {}

  Problem read() {
    problem_.name = to_unquoted_text(config_["name"]);
    problem_.description = config_.value("description", "");
    problem_.dtypes = config_.value("dtypes", Strings{"f32"});
    for_each_item("params", [&](auto& name, auto& item) { add_param(name, item); });
    problem_.params.push_back({"dtype", Param::Kind::dtype, problem_.dtypes[0], {}, {}, ""});
    for_each_item("tensors", [&](auto& name, auto& item) { add_tensor(name, item); });
    if (std::ranges::none_of(problem_.tensors, &Tensor::is_written)) {
      throw UsageError(R"(tensors: at least one tensor must have the role "out" or "inout")");
    }
    for_each_item("entries", [&](auto& name, auto& item) { add_entry_point(name, item); });
    move_to_front(problem_.entry_points, "solve");
    with_error_context("reference", [&] {
      problem_.reference.sources = {resolve_config_path(config_["reference"])};
    });
    for_each_item("families", [&](auto& name, auto& item) { add_family(name, item); });
    if (problem_.families.empty()) add_default_families();
    move_to_front(problem_.families, "normal");
    for_each_item("named_cases", [&](auto& name, auto& item) { add_named_case(name, item); });
    for_each_item("edge_shapes",
                  [&](auto&, auto& item) { problem_.edge_shapes.push_back(read_overrides(item)); });
    if (config_.contains("flops")) {
      problem_.flops_expression =
          with_error_context("flops", [&] { return read_expression(config_["flops"]); });
      problem_.compute_unit = config_.value("unit", "fma");
    }
    for_each_item("variants", [&](auto& name, auto& item) { add_variant(name, item); });
    if (config_.contains("torch"))
      with_error_context("torch", [&] { add_torch_spec(config_["torch"]); });
    problem_.reference.is_built_in = is_built_in_config();
    problem_.hash = compute_hash();
    return problem_;
  }

 private:
  template <class Callback>
  void for_each_item(const std::string& section, Callback callback) {
    if (!config_.contains(section)) return;
    for (const auto& item : config_[section].items()) {
      with_error_context(section + "." + item.key(), [&] { callback(item.key(), item.value()); });
    }
  }

  [[nodiscard]] fs::path resolve_config_path(const Json& name) const {
    return resolve_existing_path(directory_, to_unquoted_text(name));
  }

  [[nodiscard]] bool is_built_in_config() const {
    return directory_ == get_data_directory() / "configs";
  }

  // Evaluating with the default parameters detects syntax errors and unknown names early.
  [[nodiscard]] std::string read_expression(const Json& value) const {
    evaluate_expression(to_unquoted_text(value), defaults_);
    return to_unquoted_text(value);
  }

  [[nodiscard]] ParamOverrides read_overrides(const Json& item) const {
    ParamOverrides result;
    for (const auto& [name, value] : item.items()) {
      if (!defaults_.contains(name)) {
        throw UsageError("no parameter '{}'. {}", name,
                         format_suggestion(name, get_names(problem_.params)));
      }
      const bool is_real = std::holds_alternative<double>(defaults_.at(name));
      result[name] =
          is_real ? fmt::format("{}", parse_real(to_unquoted_text(value))) : read_expression(value);
    }
    return result;
  }

  void add_param(const std::string& name, const Json& item) {
    if (name == "dtype") throw UsageError(R"(dtype is set by "dtypes": remove this parameter)");
    Param param{name,
                parse_enum<Param::Kind>(item.value("type", "size"), {"size", "int", "float"}),
                {},
                item.value("min", std::optional<double>()),
                item.value("max", std::optional<double>()),
                item.value("description", "")};
    if (param.kind == Param::Kind::size) param.min = std::max(1.0, param.min.value_or(1));
    const Json& default_json = item["default"];
    const bool is_fraction =
        default_json.is_number() && std::fmod(default_json.get<double>(), 1) != 0;
    if (is_fraction && param.kind != Param::Kind::real) {
      throw UsageError(R"(a default of {} needs "type": "float")", to_unquoted_text(default_json));
    }
    param.default_value = defaults_[name] =
        parse_value(problem_, param, to_unquoted_text(default_json));
    problem_.params.push_back(param);
  }

  [[nodiscard]] Distribution read_distribution(const Json& item) const {
    Distribution distribution;
    distribution.kind = parse_enum<Distribution::Kind>(item.value("kind", "normal"),
                                                       {"normal", "uniform", "integers"});
    distribution.mean = item.value("mean", distribution.mean);
    distribution.standard_deviation = item.value("std", distribution.standard_deviation);
    const auto read_bound = [&](const char* key, std::string& text) {
      if (!item.contains(key)) return;
      if (distribution.kind == Distribution::Kind::normal) {
        throw UsageError(R"("{}" needs "kind": "uniform" or "integers")", key);
      }
      text = distribution.kind == Distribution::Kind::integers
                 ? read_expression(item[key])
                 : to_string(parse_real(to_unquoted_text(item[key])));
    };
    read_bound("low", distribution.low);
    read_bound("high", distribution.high);
    const bool is_reversed = distribution.kind == Distribution::Kind::integers
                                 ? evaluate_expression(distribution.low, defaults_) >
                                       evaluate_expression(distribution.high, defaults_)
                                 : parse_real(distribution.low) > parse_real(distribution.high);
    if (is_reversed)
      throw UsageError(R"("low" is {}, which is greater than "high", {})", distribution.low,
                       distribution.high);
    distribution.octaves = item.value("octaves", distribution.octaves);
    distribution.row_octaves = item.value("row_octaves", distribution.row_octaves);
    distribution.nonzero_count = item.value("nonzeros", distribution.nonzero_count);
    if (item.contains("spike")) {
      distribution.spike_value = parse_json_number(item["spike"]["value"]);
      distribution.spike_fraction = item["spike"].value("share", 0.0);
      distribution.is_spike_last = item["spike"].value("last", false);
    }
    if (item.contains("file")) distribution.file = resolve_config_path(item["file"]);
    return distribution;
  }

  void add_tensor(const std::string& name, const Json& item) {
    if (find_by_name(problem_.params, name) != nullptr) {
      throw UsageError("'{}' is also the name of a parameter; rename one of them", name);
    }
    Tensor tensor;
    tensor.name = name;
    tensor.role = parse_enum<Tensor::Role>(to_unquoted_text(item["role"]), {"in", "out", "inout"});
    if (const TypeName* type_name = find_by_name(kTypeNames, item.value("type", ""))) {
      tensor.type = type_name->type;
    }
    for (const Json& extent : item["shape"]) tensor.shape.push_back(read_expression(extent));
    if (item.contains("values")) tensor.distribution = read_distribution(item["values"]);
    if (tensor.is_read() && !is_float(tensor.type.value_or(Type::f32)) && !tensor.distribution) {
      throw UsageError(R"(an integer input needs "values", such as )"
                       R"({{"kind": "integers", "low": 0, "high": 9}})");
    }
    problem_.tensors.push_back(tensor);
  }

  void add_entry_point(const std::string& name, const Json& item) {
    Strings known_names = get_names(problem_.tensors);
    for (const auto& [param, value] : defaults_) known_names.push_back(param);
    const auto arguments = item.get<Strings>();
    for (const std::string& argument : arguments) {
      if (std::ranges::contains(known_names, argument)) continue;
      throw UsageError("no tensor or parameter '{}'. {}", argument,
                       format_suggestion(argument, known_names));
    }
    for (const Tensor& tensor : problem_.tensors) {
      if (std::ranges::count(arguments, tensor.name) == 1) continue;
      throw UsageError("list the tensor '{}' exactly once", tensor.name);
    }
    problem_.entry_points.push_back({name, arguments});
  }

  void require_input(const std::string& name) const {
    const Tensor* tensor = find_by_name(problem_.tensors, name);
    if (tensor == nullptr || !tensor->is_read()) throw UsageError("'{}' is not an input", name);
  }

  InputFamily& add_family(const std::string& name, const Json& item) {
    if (find_by_name(problem_.families, name) != nullptr) {
      throw UsageError("'{}' is also the name of an input family; rename one of them", name);
    }
    InputFamily family{name, {}, {}, item.value("dtypes", Strings{})};
    family.is_strict = item.value("strict", false);
    family.is_exact = item.value("exact", false);
    const Distribution shared_distribution =
        read_distribution(item.value("values", Json::object()));
    for (const Tensor& tensor : problem_.tensors) {
      if (tensor.is_read())
        family.inputs[tensor.name] = tensor.distribution.value_or(shared_distribution);
    }
    const Json tensor_distributions = item.value("tensors", Json::object());
    for (const auto& [tensor, values] : tensor_distributions.items()) {
      require_input(tensor);
      family.inputs[tensor] = read_distribution(values);
    }
    return problem_.families.emplace_back(family);
  }

  void add_default_families() {
    add_family("normal", Json::object());
    add_family("wide", {{"values", {{"std", 10}}}});
  }

  void add_named_case(const std::string& name, const Json& item) {
    InputFamily& family = add_family(name, item);
    family.param_overrides = read_overrides(item["params"]);
    const Json inputs = item.value("inputs", Json::object());
    for (const auto& [tensor, numbers] : inputs.items()) {
      require_input(tensor);
      Distribution& input = family.inputs[tensor] = {};
      for (const Json& number : numbers) input.literal_values.push_back(parse_json_number(number));
    }
  }

  void add_variant(const std::string& name, const Json& item) {
    Variant variant;
    variant.name = name;
    for (const std::string& source : item.value("sources", Strings{}))
      add_source(variant.build_spec, directory_, source);
    for (const auto& [key, option] :
         {std::pair{"include_dirs", "-I"}, {"library_dirs", "-L"}, {"libraries", "-l"}}) {
      for (const std::string& value : item.value(key, Strings{}))
        add_flags(variant.build_spec, {option, value}, directory_);
    }
    add_flags(variant.build_spec, item.value("flags", Strings{}), directory_);
    variant.build_spec.is_built_in = is_built_in_config();
    variant.is_baseline = item.value("baseline", false);
    variant.dtypes = item.value("dtypes", Strings{});
    variant.arguments = {"--variant", name};
    problem_.variants.push_back(variant);
  }

  void add_torch_spec(Json item) {
    for (const std::string& name : item.value("weights", Strings{})) require_input(name);
    for (const std::string& name : item.value("forward", Strings{})) {
      if (!defaults_.contains(name)) require_input(name);
    }
    for (const std::string& name : item.value("init", Strings{})) {
      if (!defaults_.contains(name)) throw UsageError("init: '{}' is not a parameter", name);
    }
    if (item.contains("source")) problem_.torch.source = resolve_config_path(item["source"]);
    problem_.torch.calling_convention = dump_json(item);
  }

  [[nodiscard]] std::string compute_hash() const {
    auto hashed_config = nlohmann::json::parse(dump_json(config_));  // Sorts the keys.
    for (const char* key : {"$schema", "description", "reference", "variants", "torch"}) {
      hashed_config.erase(key);
    }
    std::string reference_text = read_file(problem_.reference.sources[0]);
    std::erase(reference_text, '\r');
    return hash_text(hashed_config.dump() + problem_.entry_points[0].name +
                     problem_.families[0].name + reference_text);
  }

  const Json& config_;
  fs::path directory_;
  Problem problem_;
  Values defaults_;
};

}  // namespace

Problem read_problem(const Json& config, const fs::path& directory) {
  validate_config(config, "problem");
  return ProblemReader(config, directory).read();
}

}  // namespace kbench
