#include "worker/protocol.hpp"

#include <sys/socket.h>

#include <cstring>

#include "util/json.hpp"

namespace kbench {

KBENCH_JSON_FIELDS(Parameter, type, pointer)
KBENCH_JSON_FIELDS(Precision, data_roundoff, math_roundoff, extra, rounded_to, exact)
KBENCH_JSON_FIELDS(ReferenceOperand, type, count, values_offset, tolerances_offset, precision)
KBENCH_JSON_FIELDS(Operand, offset, size_bytes, is_read, is_written, integer, real, reference)
KBENCH_JSON_FIELDS(Call, module, entry, operands, context)
KBENCH_JSON_FIELDS(LaunchOptions, hot_cache, block_timeout_us, scratch_fill, list_kernels)
KBENCH_JSON_FIELDS(Request, kind, call, options, size_bytes, nonce)
KBENCH_JSON_FIELDS(KernelInfo, name, grid, block, registers, shared_bytes, local_bytes, launches)
KBENCH_JSON_FIELDS(Measurement, events_us, span_us, wall_us, operation_count, is_event_time_valid,
                   has_stray_work, launch_error, allocated_bytes, kernels, has_custom_kernel)
KBENCH_JSON_FIELDS(Reply, nonce, error, cause, signature, libraries, measurement)

namespace {

constexpr std::size_t kMaxMessageBytes = 1 << 16;

void send_packet(int socket, std::string text, int fd) {
  iovec data{text.data(), text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  msghdr message{nullptr, 0, &data, 1, nullptr, 0, 0};
  if (fd >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    auto* header = new (control.data()) cmsghdr{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &fd, sizeof fd);
  }
  sendmsg(socket, &message, MSG_NOSIGNAL);
}

std::string receive_packet(int socket, Fd& fd) {
  std::array<char, kMaxMessageBytes> buffer;  // NOLINT: recvmsg fills it.
  iovec data{buffer.data(), buffer.size()};
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  if (size <= 0) return "";
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    int received_fd = -1;
    std::memcpy(&received_fd, CMSG_DATA(header), sizeof received_fd);
    fd = Fd(received_fd);
  }
  return {buffer.data(), static_cast<std::size_t>(size)};
}

}  // namespace

// Requests are MessagePack, since a path need not be UTF-8.
void send_request(int socket, const Request& request, int fd) {
  std::string packet;
  Json::to_msgpack(request, packet);
  send_packet(socket, packet, fd);
}

void send_reply(int socket, const Reply& reply) { send_packet(socket, dump_json(reply), -1); }

std::optional<Request> receive_request(int socket, Fd& fd) {
  const std::string packet = receive_packet(socket, fd);
  if (packet.empty()) return {};
  return Json::from_msgpack(packet).get<Request>();
}

std::optional<Reply> receive_reply(int socket) {
  Fd ignored_fd;
  const std::string packet = receive_packet(socket, ignored_fd);
  if (packet.empty()) return {};
  try {
    return parse_json(packet).get<Reply>();
  } catch (const Json::exception&) {
    return Reply{};
  }
}

}  // namespace kbench
