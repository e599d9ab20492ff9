#include "batch/journal.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "problem/build_spec.hpp"
#include "util/error.hpp"
#include "util/hash.hpp"
#include "util/json.hpp"

namespace kbench {

namespace {

// Returns whether `result` was skipped for lack of a GPU, or is of a Python file that ran on the
// CPU.
bool would_use_gpu(const Result& result) {
  return result.cause == "no-gpu" || (result.device_type == "cpu" && !result.sources.empty() &&
                                      is_python_file(result.sources[0].path));
}

}  // namespace

Journal::Journal(fs::path file, Access access) : file_(std::move(file)), access_(access) {
  const bool is_append = access == Access::append;
  if (!is_append && !fs::exists(file_)) return;
  fd_ = Fd(open(file_.c_str(), O_CLOEXEC | (is_append ? O_RDWR | O_CREAT : O_RDONLY), 0666));
  if (!fd_) throw UsageError("cannot open {}: {}", file_.string(), strerror(errno));
  // Unlike flock, a lockf lock is not inherited by child processes, which briefly outlive kill -9.
  // Closing any descriptor of the file releases the lock, so it is reacquired after
  // for_each_line().
  const auto lock_file = [&] {
    if (is_append && lockf(fd_.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES)) {
      throw UsageError(
          "another batch is writing {}; wait for it to finish, or pass a different --out",
          file_.string());
    }
  };
  lock_file();
  size_bytes_ = for_each_line(file_, [&](const std::string& line, std::size_t offset) {
    const std::optional<Record> record = parse_record(line);
    if (!record) throw UsageError("the line is not a journal record; pass a different --out");
    index_record(*record, offset, line.size());
  });
  if (!is_append) return;
  lock_file();
  check_syscall(ftruncate(fd_.get(), static_cast<off_t>(size_bytes_)), file_.c_str());
  // The last record may be complete except for its newline.
  if (size_bytes_ > 0) {
    char last_byte = 0;
    check_syscall(pread(fd_.get(), &last_byte, 1, static_cast<off_t>(size_bytes_ - 1)),
                  file_.c_str());
    if (last_byte != '\n') write_text("\n");
  }
  // A new file survives a power failure only if its directory entry is synced too.
  const Fd directory(open(fs::absolute(file_).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  fsync(directory.get());
}

Journal::~Journal() {
  if (access_ == Access::append && size_bytes_ == 0) unlink(file_.c_str());
}

void Journal::index_record(const Record& record, std::size_t offset, std::size_t size_bytes) {
  if (record.entry.empty()) return;
  index_by_entry_[hash_to_uint64(record.entry)] = index_by_key_[hash_to_uint64(record.key)] = {
      offset, static_cast<std::uint32_t>(size_bytes), would_use_gpu(record.result),
      record.result.cause == "no-library"};
}

void Journal::invalidate_skipped_records(bool has_gpu) {
  for (RecordIndex* index : {&index_by_entry_, &index_by_key_}) {
    std::erase_if(*index, [&](const auto& item) {
      return item.second.skipped_for_library || (has_gpu && item.second.skipped_for_gpu);
    });
  }
}

std::optional<Record> Journal::read_record(const RecordIndex& index,
                                           const std::string& hash) const {
  const auto it = index.find(hash_to_uint64(hash));
  if (it == index.end()) return {};
  std::string line(it->second.size_bytes, '\0');
  check_syscall(pread(fd_.get(), line.data(), line.size(), static_cast<off_t>(it->second.offset)),
                file_.c_str());
  std::optional<Record> record = parse_record(line);
  const auto is_unchanged = [this](const auto& file) {
    return hashes_.get_hash(file.first) == file.second;
  };
  return record && std::ranges::all_of(record->dependencies, is_unchanged) ? record : std::nullopt;
}

std::optional<Record> Journal::find_current_record(const BatchEntry& entry) const {
  std::optional<Record> record = read_record(index_by_entry_, entry.id);
  // The serialized forms are compared, because invalid UTF-8 does not round-trip through JSON.
  const auto serialize_identity = [](const std::string& name, const Labels& meta) {
    return dump_json(Json::array({name, meta}));
  };
  const bool is_current = record && record->key == entry.key &&
                          serialize_identity(record->result.variant, record->result.meta) ==
                              serialize_identity(entry.name, entry.meta);
  return is_current ? record : std::nullopt;
}

std::optional<Record> Journal::find_record_by_key(const std::string& key) const {
  return read_record(index_by_key_, key);
}

void Journal::check_write_succeeded(bool succeeded) const {
  if (succeeded) return;
  throw MachineError("cannot write {}: {}. Free disk space and rerun the command to resume.",
                     file_.string(), strerror(errno));
}

void Journal::write_text(std::string_view text) {
  check_write_succeeded(write_all(fd_.get(), text, static_cast<off_t>(size_bytes_)));
  size_bytes_ += text.size();
}

void Journal::append_records(const std::vector<Record>& records) {
  for (const Record& record : records) {
    const std::string line = render_record(record);
    write_text(line);
    index_record(record, size_bytes_ - line.size(), line.size());
  }
  check_write_succeeded(records.empty() || fdatasync(fd_.get()) == 0);
}

}  // namespace kbench
