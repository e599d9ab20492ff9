// The messages between the judge and a worker. A variant's worker never gets the inputs' seed.
#pragma once

#include <cstdint>
#include <kbench/abi.hpp>
#include <kbench/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "device/measurement.hpp"
#include "util/fd.hpp"

namespace kbench {

// A variant may define this function to create handles and workspace outside the timed region.
inline constexpr const char* kSetupName = "kbench_setup";
// A host program with a caching allocator defines this function, to fill its free blocks with a
// given byte.
inline constexpr const char* kFillName = "kbench_fill";

// A host program defines this function to prepare a call outside the timed region. It receives the
// arguments of the call.
inline constexpr const char* kResetName = "kbench_reset";

// The function that a reference's module exports. Its launches are not timed.
inline constexpr const char* kReferenceName = "reference";

// A ReferenceTensor, with offsets into the shared memory in place of its pointers.
struct ReferenceOperand {
  Type type;
  Index count;
  std::size_t values_offset, tolerances_offset;
  Precision precision;

  bool operator==(const ReferenceOperand&) const = default;
};

// A tensor in the shared memory, or a scalar if `size_bytes` is 0.
struct Operand {
  std::size_t offset = 0;
  std::size_t size_bytes = 0;
  bool is_read = false, is_written = false;
  Index integer = 0;
  double real = 0;
  std::optional<ReferenceOperand> reference;  // Set for an Input or Output of a reference.

  bool operator==(const Operand&) const = default;
};

struct Call {
  std::string module;
  std::string entry;
  std::vector<Operand> operands;
  std::string context;  // If not empty, the setup function receives this instead of the scalars.

  bool operator==(const Call&) const = default;
};

struct Request {
  enum class Kind {
    handshake,  // The worker replies when the device is initialized.
    map,        // The message carries the descriptor of `size_bytes` of shared memory.
    describe,   // Requests the signature of the call's entry point.
    prepare,
    launch,
  };
  Kind kind = Kind::handshake;
  Call call;
  LaunchOptions options;
  std::size_t size_bytes = 0;
  // The reply echoes this, so that a variant's own writes to the socket are detected.
  std::uint64_t nonce = 0;
};

using Signature = std::vector<Parameter>;

struct Reply {
  std::uint64_t nonce = 0;
  std::string error;  // If not empty, the request failed and the worker is unusable.
  std::string cause;  // The cause code of `error`; empty for an ordinary exception.
  std::optional<Signature> signature;
  std::vector<std::string> libraries;  // The CUDA libraries that are loaded.
  Measurement measurement;
};

// Each message is one packet of a SOCK_SEQPACKET socket. Sending to a closed peer has no effect.
void send_request(int socket, const Request& request, int fd = -1);
void send_reply(int socket, const Reply& reply);
// These return std::nullopt if the peer has closed the socket. A malformed reply is returned as a
// Reply whose `nonce` is 0.
std::optional<Request> receive_request(int socket, Fd& fd);
std::optional<Reply> receive_reply(int socket);

}  // namespace kbench
