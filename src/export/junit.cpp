#include "export/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "result/ranking.hpp"
#include "util/json.hpp"

namespace kbench {
namespace {

using State = JunitTest::State;
using XmlElement = boost::property_tree::ptree;

// Replaces what XML cannot represent even when escaped: control characters, invalid UTF-8, U+FFFE
// and U+FFFF. The JSON round trip replaces invalid UTF-8 with U+FFFD.
std::string sanitize_xml_text(const std::string& text) {
  std::string sanitized = parse_json(dump_json(replace_control_characters(text)));
  for (const char* noncharacter : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    boost::replace_all(sanitized, noncharacter, "?");
  }
  return sanitized;
}

void set_attribute(XmlElement& element, const std::string& name, const std::string& value) {
  element.put_child("<xmlattr>." + name, XmlElement(sanitize_xml_text(value)));
}

// Returns a <testsuites> or <testsuite> element that has the counts of `tests` but no children.
XmlElement make_suite_element(const std::string& name, const std::vector<JunitTest>& tests) {
  const auto count_tests = [&](State state) {
    return std::to_string(std::ranges::count(tests, state, &JunitTest::state));
  };
  XmlElement element;
  set_attribute(element, "name", name);
  set_attribute(element, "tests", std::to_string(tests.size()));
  set_attribute(element, "failures", count_tests(State::failure));
  set_attribute(element, "errors", count_tests(State::error));
  set_attribute(element, "skipped", count_tests(State::skipped));
  return element;
}

XmlElement make_testcase_element(const JunitTest& test) {
  constexpr std::array<const char*, 4> kTagsByState{"system-out", "failure", "error", "skipped"};
  XmlElement element;
  set_attribute(element, "classname", test.suite);
  set_attribute(element, "name", test.name);
  set_attribute(element, "time", fmt::format("{:.9f}", test.time_us / 1e6));
  XmlElement& outcome = element.add_child(kTagsByState.at(std::to_underlying(test.state)),
                                          XmlElement(sanitize_xml_text(test.message)));
  if (test.state != State::passed) {
    set_attribute(outcome, "message", test.message.substr(0, test.message.find('\n')));
  }
  return element;
}

}  // namespace

JunitTest make_junit_test(const Result& result) {
  JunitTest test{format_case_label(result), result.variant, State::error,
                 result.time_us.value_or(0), explain_verdict(result)};
  if (result.verdict == Verdict::pass) test.state = State::passed;
  if (result.verdict == Verdict::wrong) test.state = State::failure;
  if (result.verdict == Verdict::skipped) test.state = State::skipped;
  if (result.reproduction_command) test.message += "\nrepeat with: " + *result.reproduction_command;
  return test;
}

std::vector<JunitTest> make_junit_tests(const Report& report) {
  std::vector<JunitTest> tests;
  for (const Result& result : report.results) {
    JunitTest& test = tests.emplace_back(make_junit_test(result));
    if (result.seed != report.results[0].seed) test.name += fmt::format(" (seed {})", result.seed);
  }
  if (report.interrupted)
    tests.push_back({"kbench", "run", State::error, 0, "the run ended early"});
  return tests;
}

std::string render_junit(const std::vector<JunitTest>& tests) {
  std::map<std::string, std::vector<JunitTest>> suites;
  for (const JunitTest& test : tests) suites[test.suite].push_back(test);
  XmlElement document;
  XmlElement& root = document.add_child("testsuites", make_suite_element("kbench", tests));
  for (const auto& [name, suite_tests] : suites) {
    XmlElement& suite = root.add_child("testsuite", make_suite_element(name, suite_tests));
    for (const JunitTest& test : suite_tests)
      suite.add_child("testcase", make_testcase_element(test));
  }
  std::ostringstream xml;
  write_xml(xml, document, boost::property_tree::xml_writer_settings<std::string>(' ', 2, "UTF-8"));
  return xml.str();
}

}  // namespace kbench
