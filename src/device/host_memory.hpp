// Host memory that two processes share.
#pragma once

#include "device/device.hpp"

namespace kbench {

SharedMemory allocate_shareable_host_memory(std::size_t size_bytes);
std::shared_ptr<std::byte> map_host_memory(const Fd& fd, std::size_t size_bytes);

// Returns the size of this process's resident memory that is not shared.
std::size_t get_private_host_bytes();

}  // namespace kbench
