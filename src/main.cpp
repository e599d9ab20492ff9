#include <csignal>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "util/task.hpp"

namespace kbench {
namespace {

std::stop_source interrupt_source;

// Turns Ctrl-C into a stop request, so that finished results are saved and workers are stopped.
// No stop_callback is ever registered, so request_stop() is one atomic update, and signal-safe.
std::stop_token install_interrupt_handler() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupt_source.request_stop(); };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  return interrupt_source.get_token();
}

ExitCode execute_and_report_errors(const Strings& arguments) {
  try {
    const bool is_completion_request = !arguments.empty() && arguments[0] == "--complete";
    return is_completion_request ? execute_complete({arguments.begin() + 1, arguments.end()})
                                 : dispatch_command(arguments);
  } catch (const HelpShown&) {
    return ExitCode::ok;
  } catch (const Interrupted&) {
    print_message("kbench: interrupted");
    return ExitCode::interrupted;
  } catch (const UsageError& error) {
    print_message(fmt::format("kbench: {}", error.what()));
    return ExitCode::usage;
  } catch (const std::bad_alloc&) {
    print_message("kbench: out of memory");
  } catch (const std::exception& error) {
    print_message(fmt::format("kbench: {}", error.what()));
  }
  return ExitCode::machine;
}

}  // namespace
}  // namespace kbench

int main(int argc, char** argv) {
  const kbench::TaskScope scope({kbench::print_event, kbench::install_interrupt_handler()});
  // A write to a closed pipe must fail with EPIPE, so that the report file is still saved.
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(kbench::execute_and_report_errors({argv + 1, argv + argc}));
}
