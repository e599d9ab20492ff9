#include "util/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cstring>
#include <fstream>

#include "util/error.hpp"
#include "util/fd.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

// A device or pipe, such as /dev/null, is written in place: a rename would replace it.
bool is_special_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

fs::path get_temporary_path(const fs::path& target) {
  return target.parent_path() / fmt::format(".kbench-{}.partial", gettid());
}

Fd open_for_writing(const fs::path& file, const fs::path& display_path) {
  Fd fd(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (fd) return fd;
  const std::string cause =
      errno == ENOENT ? "the parent directory does not exist" : strerror(errno);
  throw UsageError("cannot write {}: {}", display_path.string(), cause);
}

void check_readable(const fs::path& path, std::error_code error, OnUnreadable on_unreadable) {
  if (!error || on_unreadable == OnUnreadable::skip) return;
  throw UsageError("cannot read {}: {}", path.string(), error.message());
}

// `ancestors` are the canonical paths of the directories that are being listed.
void append_files(const fs::path& directory, OnUnreadable on_unreadable, Paths& ancestors,
                  Paths& files) {
  std::error_code error;
  const fs::path canonical_path = fs::canonical(directory, error);
  const auto is_cycle = [&](const fs::path& ancestor) {
    return is_within(ancestor, canonical_path);
  };
  if (!error && std::ranges::any_of(ancestors, is_cycle)) return;
  ancestors.push_back(canonical_path);
  for (const fs::directory_entry& child : list_directory(directory, on_unreadable)) {
    if (is_hidden(child)) continue;
    const bool is_directory = child.is_directory(error);
    check_readable(child, error, on_unreadable);
    is_directory ? append_files(child, on_unreadable, ancestors, files) : files.push_back(child);
  }
  ancestors.pop_back();
}

}  // namespace

std::size_t check_file_size(const fs::path& path, std::size_t limit_bytes) {
  if (is_special_file(path)) {
    throw UsageError("cannot read {}: it is a pipe or a device, not a regular file", path.string());
  }
  std::error_code error;
  const std::size_t size = fs::file_size(path, error);
  if (error) throw UsageError("cannot read {}: {}", path.string(), error.message());
  if (size <= limit_bytes) return size;
  throw UsageError("{} is {}; the limit is {}", path.string(),
                   format_bytes(static_cast<double>(size)),
                   format_bytes(static_cast<double>(limit_bytes)));
}

std::string read_file(const fs::path& path, std::size_t limit_bytes) {
  const std::size_t size = check_file_size(path, limit_bytes);
  std::string contents(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(contents.data(), static_cast<std::streamsize>(size))) {
    throw UsageError("cannot read {}: {}", path.string(), strerror(errno));
  }
  return contents;
}

void require_writable(const fs::path& path) {
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw UsageError("cannot write {}: {}", path.string(), strerror(errno));
  }
  if (fs::is_directory(path)) throw UsageError("cannot write {}: it is a directory", path.string());
  if (is_special_file(path)) return;
  const fs::path temporary_path = get_temporary_path(fs::weakly_canonical(path));
  open_for_writing(temporary_path, path);
  fs::remove(temporary_path);
}

void write_file(const fs::path& path, std::string_view contents) {
  const bool in_place = is_special_file(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path output_path = in_place ? path : get_temporary_path(target);
  const Fd fd = open_for_writing(output_path, path);
  if (struct stat old_status{}; !in_place && stat(target.c_str(), &old_status) == 0) {
    // Only root can keep another user's ownership, so a failure is ignored.
    std::ignore = fchown(fd.get(), getuid() == 0 ? old_status.st_uid : getuid(), old_status.st_gid);
    fchmod(fd.get(), old_status.st_mode & ALLPERMS);
  }
  if (write_all(fd.get(), contents) &&
      (in_place || (fsync(fd.get()) == 0 && rename(output_path.c_str(), target.c_str()) == 0))) {
    return;
  }
  const std::string cause = strerror(errno);
  if (!in_place) unlink(output_path.c_str());
  throw MachineError("cannot write {}: {}", path.string(), cause);
}

fs::path get_basename(const fs::path& path) {
  return (fs::current_path() / path / "").lexically_normal().parent_path().filename();
}

std::string get_extension(const fs::path& path) {
  return boost::to_lower_copy(path.extension().string());
}

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

bool is_within(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first ==
         directory.end();
}

std::vector<fs::directory_entry> list_directory(const fs::path& directory,
                                                OnUnreadable on_unreadable) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(directory, error), {});
  check_readable(directory, error, on_unreadable);
  std::ranges::sort(entries);
  return entries;
}

Paths list_files_recursively(const fs::path& directory, OnUnreadable on_unreadable) {
  Paths ancestors, files;
  append_files(directory, on_unreadable, ancestors, files);
  return files;
}

std::string read_proc_field(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return split(line, ":").back();
  }
  return "";
}

TempDirectory::TempDirectory(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "XXXXXX";
  check_syscall(mkdtemp(name.data()) == nullptr ? -1 : 0, parent.c_str());
  path_ = name;
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kbench
