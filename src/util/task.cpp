#include "util/task.hpp"

#include <utility>

namespace kbench {
namespace {

thread_local TaskContext thread_context;

}  // namespace

TaskScope::TaskScope(TaskContext context)
    : outer_context_(std::exchange(thread_context, std::move(context))) {}

TaskScope::~TaskScope() { thread_context = std::move(outer_context_); }

TaskContext get_task_context() { return thread_context; }

void emit_event(Event::Kind kind, std::string_view text) {
  if (thread_context.event_sink) thread_context.event_sink({kind, text});
}

void throw_if_interrupted() {
  emit_event(Event::Kind::heartbeat);
  if (thread_context.stop_token.stop_requested()) throw Interrupted{};
}

}  // namespace kbench
