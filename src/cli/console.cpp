#include "cli/console.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kbench {
namespace {

constexpr double kTerminalIntervalS = 0.2;
constexpr double kLogIntervalS = 5;
constexpr std::size_t kProgressWidth = 78;

Stopwatch progress_timer;
bool is_progress_visible = false;

void write_to_stderr(std::string_view text) {
  std::fputs(replace_control_characters(text).c_str(), stderr);
}

void clear_progress() {
  if (is_progress_visible) std::fputs("\r\033[K", stderr);
  is_progress_visible = false;
}

void print_progress(std::string_view text) {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (text.empty()) return clear_progress();
  if (progress_timer.get_elapsed_s() < (is_terminal ? kTerminalIntervalS : kLogIntervalS)) return;
  progress_timer = {};
  if (!is_terminal) return print_message(text);
  clear_progress();
  write_to_stderr(text.substr(0, kProgressWidth));
  is_progress_visible = true;
}

}  // namespace

void print_output(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw MachineError("cannot write to standard output: {}", strerror(errno));
  }
}

void print_message(std::string_view text) {
  clear_progress();
  write_to_stderr(std::string(text) + "\n");
}

void print_event(const Event& event) {
  switch (event.kind) {
    case Event::Kind::heartbeat:
      return;
    case Event::Kind::progress:
      return print_progress(event.text);
    case Event::Kind::message:
      return print_message(event.text);
    case Event::Kind::variant_output:
      clear_progress();
      return write_to_stderr(event.text);
  }
}

}  // namespace kbench
