#include "worker/serve.hpp"

#include <link.h>

#include <cstdio>
#include <deque>
#include <map>

#include "sandbox/process.hpp"
#include "util/error.hpp"
#include "worker/launcher.hpp"
#include "worker/module.hpp"
#include "worker/protocol.hpp"

namespace kbench {
namespace {

constexpr std::size_t kMaxErrorLength = 2000;

using EntryResolver = void (*)(const char* module, const char* name, Entry* entry);

struct CalleeError : std::runtime_error {
  CalleeError(const char* cause, const char* reason) : std::runtime_error(reason), cause(cause) {}
  std::string cause;
};

std::exception_ptr pending_error;

void invoke(const Entry& function, Argument* arguments) {
  function.call(arguments);
  if (pending_error) std::rethrow_exception(std::exchange(pending_error, {}));
}

// Returns the file names with symlinks resolved, since those include the versions.
Strings list_loaded_cuda_libraries() {
  Strings names;
  const auto append_name = [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
    const fs::path path = library->dlpi_name;
    if (path.filename().string().starts_with("libcu")) {
      static_cast<Strings*>(result)->push_back(fs::weakly_canonical(path).filename());
    }
    return 0;
  };
  dl_iterate_phdr(append_name, &names);
  return names;
}

class Server {
 public:
  Server(int ordinal, bool is_under_tool, EntryResolver resolve_entry)
      : launcher_(ordinal < 0 ? open_cpu_launcher() : open_cuda_launcher(ordinal, is_under_tool)),
        is_under_tool_(is_under_tool),
        resolve_entry_(resolve_entry) {}

  void handle_request(const Request& request, const Fd& fd, Reply& reply) {
    if (request.kind == Request::Kind::map) {
      shared_memory_.reset();
      if (fd) shared_memory_ = launcher_->map_shared_memory(fd, request.size_bytes);
    } else if (request.kind == Request::Kind::describe) {
      const Entry& function = get_entry(request.call.module, request.call.entry);
      if (function.call != nullptr) {
        reply.signature.emplace(function.parameters,
                                function.parameters + function.parameter_count);
      }
    } else if (request.kind == Request::Kind::prepare) {
      prepare(request.call);
      reply.libraries = list_loaded_cuda_libraries();
    } else if (request.kind == Request::Kind::launch && request.call.entry == kReferenceName) {
      run_reference(request.call);
    } else if (request.kind == Request::Kind::launch) {
      reply.measurement = launch(request.call, request.options);
    }
  }

 private:
  const Entry& get_entry(const std::string& module, const std::string& name) {
    const auto [it, is_new] = entries_.try_emplace({module, name});
    if (is_new) {
      // Loading runs the module's static constructors, which may use the device.
      launcher_->run_untimed(
          [&, &entry = it->second] { resolve_entry_(module.c_str(), name.c_str(), &entry); });
    }
    return it->second;
  }

  // The setup function receives only the scalars, because the tensors do not yet hold the call's
  // inputs.
  void prepare(const Call& call) {
    const Entry& setup = get_entry(call.module, kSetupName);
    if (setup.call == nullptr) return;
    std::vector<Argument> scalars;
    for (const Operand& operand : call.operands) {
      if (operand.size_bytes == 0) scalars.push_back({nullptr, operand.integer, operand.real});
    }
    std::string context = call.context;
    if (!context.empty()) scalars = {{context.data(), 0, 0}};
    launcher_->run_untimed([&] { invoke(setup, scalars.data()); });
  }

  void run_reference(const Call& call) {
    std::deque<ReferenceTensor> tensors;
    std::vector<Argument> arguments;
    for (const Operand& operand : call.operands) {
      arguments.push_back({nullptr, operand.integer, operand.real});
      if (!operand.reference) continue;
      const auto& [type, count, values_offset, tolerances_offset, precision] = *operand.reference;
      std::byte* const memory = shared_memory_.get();
      tensors.push_back({{memory + operand.offset, type, count},
                         {{memory + values_offset, get_expected_type(type), count},
                          reinterpret_cast<std::uint16_t*>(memory + tolerances_offset)},
                         precision});
      arguments.back().data = &tensors.back();
    }
    const Entry& function = get_entry(call.module, call.entry);
    launcher_->run_untimed([&] { invoke(function, arguments.data()); });
  }

  // Memory that a host program's caching allocator reuses does not pass through cudaMalloc or
  // malloc.
  void fill_pooled_memory(const Call& call, ScratchFill fill) {
    if (call.context.empty() || fill == ScratchFill::none) return;
    const Entry& function = get_entry(call.module, kFillName);
    Argument fill_byte{nullptr, get_fill_byte(fill), 0};
    launcher_->run_untimed([&] { invoke(function, &fill_byte); });
  }

  Measurement launch(const Call& call, const LaunchOptions& options) {
    std::vector<Argument> arguments;
    std::vector<ByteSpan> tensors;
    std::vector<std::shared_ptr<std::byte>> private_copies;
    for (const Operand& operand : call.operands) {
      std::byte* data = shared_memory_.get() + operand.offset;
      if (operand.size_bytes > 0 && is_under_tool_) {
        // A separate allocation lets the tool detect accesses outside the tensor's exact bounds.
        std::byte* private_copy =
            private_copies.emplace_back(launcher_->allocate(operand.size_bytes)).get();
        if (operand.is_read) launcher_->copy(private_copy, data, operand.size_bytes);
        data = private_copy;
      }
      if (operand.size_bytes > 0) tensors.emplace_back(data, operand.size_bytes);
      arguments.push_back({data, operand.integer, operand.real});
    }

    const Entry& function = get_entry(call.module, call.entry);
    if (!call.context.empty()) {
      const Entry& reset = get_entry(call.module, kResetName);
      launcher_->run_untimed([&] { invoke(reset, arguments.data()); });
    }
    fill_pooled_memory(call, options.scratch_fill);
    Measurement measurement =
        launcher_->launch([&] { invoke(function, arguments.data()); }, tensors, options);

    // Outputs that were written outside the shared memory are copied into it, outside the timed
    // region.
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Operand& operand = call.operands[i];
      std::byte* const shared_data = shared_memory_.get() + operand.offset;
      if (operand.is_written && arguments[i].data != shared_data) {
        launcher_->copy(shared_data, arguments[i].data, operand.size_bytes);
      }
    }
    return measurement;
  }

  std::unique_ptr<Launcher> launcher_;
  bool is_under_tool_;
  EntryResolver resolve_entry_;
  std::shared_ptr<std::byte> shared_memory_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

void resolve_module_entry(const char* module, const char* name, Entry* entry) {
  *entry = find_entry(module, name);
}

}  // namespace
}  // namespace kbench

void kbench_fail(const char* cause, const char* reason) {
  kbench::pending_error = std::make_exception_ptr(kbench::CalleeError(cause, reason));
}

int kbench_serve(int ordinal, bool is_under_tool, kbench::EntryResolver resolve_entry) {
  using namespace kbench;
  std::optional<Server> server;
  for (Fd fd; const auto request = receive_request(kIpcFd, fd); fd = {}) {
    Reply reply;
    reply.nonce = request->nonce;
    try {
      if (!server)
        server.emplace(ordinal, is_under_tool,
                       resolve_entry == nullptr ? resolve_module_entry : resolve_entry);
      server->handle_request(*request, fd, reply);
    } catch (const MachineError& error) {
      reply.error = error.what();
      reply.cause = "device-error";
    } catch (const CalleeError& error) {
      reply.error = std::string(error.what()).substr(0, kMaxErrorLength);
      reply.cause = error.cause;
    } catch (const std::exception& error) {
      reply.error = std::string(error.what()).substr(0, kMaxErrorLength) + " ";
    }
    std::fflush(nullptr);
    send_reply(kIpcFd, reply);
  }
  return 0;
}
