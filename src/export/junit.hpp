// Exports JUnit XML, which CI systems display as test results.
#pragma once

#include "result/report.hpp"

namespace kbench {

struct JunitTest {
  enum class State { passed, failure, error, skipped };
  std::string suite, name;
  State state = State::passed;
  double time_us = 0;
  std::string message;
};

// Returns one test for each result, with one suite for each case.
std::vector<JunitTest> make_junit_tests(const Report& report);
JunitTest make_junit_test(const Result& result);

std::string render_junit(const std::vector<JunitTest>& tests);

}  // namespace kbench
