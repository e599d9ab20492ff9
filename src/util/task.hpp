// The event sink and the stop token of the task that the calling thread runs. Code that waits or
// reports progress uses them through the functions below, so that no layer prints or reads a
// global.
#pragma once

#include <exception>
#include <functional>
#include <stop_token>
#include <string_view>

namespace kbench {

struct Event {
  enum class Kind {
    heartbeat,       // The task is polling, so it is not blocked in the driver. It has no text.
    progress,        // A status line, which the next one replaces. An empty one erases it.
    message,         // A line that stays.
    variant_output,  // Bytes that a variant printed.
  };
  Kind kind;
  std::string_view text;
};

using EventSink = std::function<void(const Event&)>;

struct TaskContext {
  EventSink event_sink;  // Events are discarded if it is empty.
  std::stop_token stop_token;
};

// Makes `context` the calling thread's context until it is destroyed. A thread starts with none.
class TaskScope {
 public:
  explicit TaskScope(TaskContext context);
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope();

 private:
  TaskContext outer_context_;
};

TaskContext get_task_context();

void emit_event(Event::Kind kind, std::string_view text = {});
inline void emit_progress(std::string_view text) { emit_event(Event::Kind::progress, text); }
inline void emit_message(std::string_view text) { emit_event(Event::Kind::message, text); }

struct Interrupted : std::exception {};

// Emits a heartbeat, and throws Interrupted if a stop was requested. Every polling loop calls it.
void throw_if_interrupted();

}  // namespace kbench
