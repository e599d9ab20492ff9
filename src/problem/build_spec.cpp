#include "problem/build_spec.hpp"

#include <algorithm>
#include <boost/range/algorithm_ext/push_back.hpp>

#include "util/error.hpp"

namespace kbench {
namespace {

Strings list_source_extensions() { return {".cu", ".cpp", ".cc", ".cxx", ".py"}; }

// Replaces each comment and string literal of C++ `text` by a space.
std::string strip_comments_and_strings(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    const std::string_view terminator = text.starts_with("//")   ? "\n"
                                        : text.starts_with("/*") ? "*/"
                                        : text.starts_with('"')  ? "\""
                                                                 : "";
    if (terminator.empty()) {
      code += text[0];
      text.remove_prefix(text.starts_with("'\"'") ? 3 : 1);
      continue;
    }
    code += ' ';
    const std::size_t end = text.find(terminator, text[0] == '"' ? 1 : 2);
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + terminator.size());
  }
  return code;
}

// Whether only nvcc can compile `source`, as with a Tensara solution that is saved as a .cpp file.
bool requires_nvcc(const fs::path& source) {
  if (is_python_file(source) || get_extension(source) == ".cu") return false;
  const std::string code = strip_comments_and_strings(read_file(source));
  const auto contains_any = [&](const Strings& tokens) {
    return std::ranges::any_of(tokens, [&](const auto& token) { return code.contains(token); });
  };
  return contains_any({"__global__", "<cuda_runtime", "<cublas", "<thrust/", "<cub/"}) &&
         !contains_any({"__CUDACC__", "__NVCC__", "define __global__", "PYBIND11_MODULE"});
}

fs::path resolve_path(BuildSpec& build_spec, const fs::path& directory, const std::string& name) {
  fs::path path = resolve_existing_path(directory, name);
  build_spec.unresolved_paths[path] = fs::absolute(directory / name);
  return path;
}

}  // namespace

bool BuildSpec::needs_gpu() const {
  return has_cuda_code || std::ranges::contains(sources, ".cu", get_extension);
}

fs::path BuildSpec::get_unresolved_path(const fs::path& path) const {
  const auto it = unresolved_paths.find(path);
  return it == unresolved_paths.end() ? path : it->second;
}

fs::path resolve_existing_path(const fs::path& directory, const std::string& name) {
  std::error_code error;
  fs::path path = fs::canonical(directory / name, error);
  if (error) throw UsageError("{}: {}", (directory / name).string(), error.message());
  return path;
}

bool is_python_file(const fs::path& path) { return get_extension(path) == ".py"; }

bool has_source_extension(const fs::path& path) {
  return std::ranges::contains(list_source_extensions(), get_extension(path));
}

void require_source_extension(const fs::path& path) {
  if (has_source_extension(path)) return;
  throw UsageError("{} is not a source file: its extension must be one of {}", path.string(),
                   join(list_source_extensions()));
}

void add_source(BuildSpec& build_spec, const fs::path& directory, const std::string& name) {
  const fs::path& source =
      build_spec.sources.emplace_back(resolve_path(build_spec, directory, name));
  require_source_extension(source);
  build_spec.has_cuda_code |= requires_nvcc(source);
}

void add_flags(BuildSpec& build_spec, const Strings& flags, const fs::path& directory) {
  static const Strings known_options{"-I",       "--include-path", "-iquote",
                                     "-isystem", "-idirafter",     "--system-include",
                                     "-L",       "--library-path", "-l"};
  Paths system_directories;  // The compiler searches these after the -I directories.
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    const auto option = std::ranges::find_if(
        known_options, [&](const auto& name) { return flag->starts_with(name); });
    if (option == known_options.end() || *flag == "-lineinfo") {
      build_spec.flags.push_back(*flag);
      continue;
    }
    if (*flag == *option && flag + 1 == flags.end()) throw UsageError("{} needs a value", *option);
    std::string value = *flag == *option ? *++flag : flag->substr(option->size());
    if (value.starts_with('=')) value.erase(0, 1);
    if (*option == "-l") {
      build_spec.libraries.push_back(value);
      continue;
    }
    const bool is_library = *option == "-L" || *option == "--library-path";
    const bool is_system = option->contains("system") || *option == "-idirafter";
    (is_library  ? build_spec.library_directories
     : is_system ? system_directories
                 : build_spec.include_directories)
        .push_back(resolve_path(build_spec, directory, value));
  }
  boost::push_back(build_spec.include_directories, system_directories);
}

}  // namespace kbench
