// Fixture for problems and solutions in KernelBench's format.
#pragma once

#include <fmt/core.h>

#include "python/torch_workspace.hpp"

namespace kbench {

class ModelWorkspace : public TorchWorkspace<false> {
 protected:
  // Returns the source of an nn.Module named `name`. `init` and `forward` are one-line method
  // bodies. In `forward`, `x` is the first input and `args` holds the remaining inputs.
  static std::string format_model(const std::string& name, const std::string& init,
                                  const std::string& forward) {
    return fmt::format(R"(
from torch import nn
class {}(nn.Module):
    def __init__(self, width):
        super().__init__()
        {}
    def forward(self, x, *args):
        {}
)",
                       name, init, forward);
  }

  void write_problem(const std::string& init, const std::string& forward,
                     const std::string& inputs = "torch.rand(16, 64)") const {
    write_python("problem.py", format_model("Model", init, forward) +
                                   "def get_init_inputs(): return [64]\n" +
                                   "def get_inputs(): return [" + inputs + "]");
  }

  void write_solution(const std::string& name, const std::string& init,
                      const std::string& forward) const {
    write_python(name + ".py", format_model("ModelNew", init, forward));
  }
};

}  // namespace kbench
