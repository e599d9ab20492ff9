// Random mutations of valid input, for testing that a parser either accepts its input or throws
// UsageError.
#pragma once

#include <random>

#include "util/error.hpp"
#include "util/json.hpp"

namespace kbench {

// Applies one to three edits to `text`. Each edit replaces, erases or repeats bytes.
inline std::string mutate_bytes(std::string text, std::mt19937& random) {
  for (std::size_t edit_count = 1 + random() % 3; edit_count > 0 && !text.empty(); --edit_count) {
    const std::size_t offset = random() % text.size(), edit_kind = random() % 3;
    if (edit_kind == 0) text[offset] = static_cast<char>(random());
    if (edit_kind == 1) text.erase(offset, random() % 8);
    if (edit_kind == 2) text.insert(offset, random() % 80, text[offset]);
  }
  return text;
}

// Erases one value of `document`, at any depth, or replaces it with an edge-case value.
inline Json mutate_json_value(Json document, std::mt19937& random) {
  static const Json edge_values = parse_json(R"([null, true, 0, -1, 0.5, 1e-320, 1e308, -1e308, 4e9,
      18446744073709551615, "", "n", "-inf", "2^99", "\u0000", [], [0], [[]], {}, {"n": 0}])");
  Json* parent = &document;
  auto child = std::next(parent->begin(), random() % parent->size());
  while (child->is_structured() && !child->empty() && random() % 6 != 0) {
    parent = &*child;
    child = std::next(parent->begin(), random() % parent->size());
  }
  if (random() % 6 == 0) {
    parent->erase(child);
  } else {
    *child = edge_values[random() % edge_values.size()];
  }
  return document;
}

// Returns whether `action` throws UsageError. Any other exception propagates and fails the test.
template <class Action>
bool throws_usage_error(Action action) {
  try {
    action();
  } catch (const UsageError&) {
    return true;
  }
  return false;
}

}  // namespace kbench
