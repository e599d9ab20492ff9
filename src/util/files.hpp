// File system helpers: whole-file reads, atomic writes, directory listings and temporary
// directories.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace kbench {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

// Return the size and the contents of the file at `path`. Both throw UsageError if the file cannot
// be read or is larger than `limit_bytes`.
std::size_t check_file_size(const fs::path& path, std::size_t limit_bytes);
std::string read_file(const fs::path& path, std::size_t limit_bytes = std::size_t{64} << 20);

// Throws UsageError unless write_file() could write to `path`.
void require_writable(const fs::path& path);
// Replaces `path` atomically, so that readers never see partial contents. A replaced file keeps its
// permissions.
void write_file(const fs::path& path, std::string_view contents);

// Returns the extension of `path` in lower case, including the dot.
std::string get_extension(const fs::path& path);
// Returns the last component of the absolute form of `path`, so that "a/" and "." have a name too.
fs::path get_basename(const fs::path& path);
// Returns whether the file name of `path` starts with a dot.
bool is_hidden(const fs::path& path);

// Returns whether `path` is `directory` or a descendant of it. Both must be canonical.
bool is_within(const fs::path& path, const fs::path& directory);

enum class OnUnreadable { skip, fail };

// Returns the entries of `directory`, hidden ones included, sorted by name. If `directory` cannot
// be listed, OnUnreadable::skip returns no entries and OnUnreadable::fail throws UsageError.
std::vector<fs::directory_entry> list_directory(const fs::path& directory,
                                                OnUnreadable on_unreadable);

// Returns every entry below `directory` that is not itself a directory, sorted. It follows symlinks
// except those that form a cycle, and omits hidden names. OnUnreadable::fail throws UsageError for
// a directory that cannot be listed and for a dangling symlink.
Paths list_files_recursively(const fs::path& directory, OnUnreadable on_unreadable);

// Returns the value of the "`key`: value" line in a file such as /proc/meminfo, or "" if it has
// none.
std::string read_proc_field(const fs::path& path, std::string_view key);

// Creates a uniquely named directory in `parent`. The destructor removes it recursively.
class TempDirectory {
 public:
  explicit TempDirectory(const fs::path& parent);
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  [[nodiscard]] const fs::path& get_path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace kbench
