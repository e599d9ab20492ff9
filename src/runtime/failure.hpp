#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "problem/trials.hpp"
#include "result/report.hpp"

namespace kbench {

// The reason why a variant has no time. It is thrown where it is detected, and affects the result
// of that variant only.
struct Failure : std::exception {
  Failure(Verdict verdict, std::string cause, std::string reason, std::optional<Trial> trial = {})
      : verdict(verdict),
        cause(std::move(cause)),
        reason(std::move(reason)),
        trial(std::move(trial)) {}

  Verdict verdict;
  std::string cause;  // A stable code, listed in docs/checking.md.
  std::string reason;
  std::optional<Trial> trial;  // The trial that reproduces the failure, if a launch failed.
};

// A stage calls this as soon as the variant at `index` of its arguments fails, so that the verdict
// is kept even if the stage is then interrupted.
using FailureHandler = std::function<void(std::size_t index, const Failure& failure)>;

}  // namespace kbench
