#include "problem/expression.hpp"

#include <fmt/core.h>

#include <random>

#include "support/workspace.hpp"

namespace kbench {
namespace {

using testing::HasSubstr;

TEST(ExpressionTest, ParsesEveryNumberNotation) {
  for (const char* text : {"1000000", "1e6", "1E+6", "1_000_000", "10^6", "10**6", " 1000000 ",
                           "0.1e7", "1000000.0"}) {
    EXPECT_EQ(evaluate_expression(text), 1'000'000) << text;
  }
  EXPECT_EQ(evaluate_expression("2^31+5"), 2'147'483'653);
  EXPECT_EQ(evaluate_expression("9223372036854775807"), INT64_MAX);
}

TEST(ExpressionTest, FollowsOperatorPrecedence) {
  const Values variables{{"rows", Index{7}}, {"dim", Index{0}}};
  EXPECT_EQ(evaluate_expression("2 + 3 * 2^2^2 - -1", variables), 51);
  EXPECT_EQ(evaluate_expression("(rows + 1) / 3 + rows % 4", variables), 5);
  EXPECT_EQ(evaluate_expression("dim == 0 ? rows : rows / dim", variables), 7);
  EXPECT_EQ(evaluate_expression("dim > 0 ? 1 : rows <= 6 ? 2 : 3", variables), 3);
}

TEST(ExpressionTest, ErrorMessagesNameTheCause) {
  const Values variables{{"n", Index{1} << 40}, {"beta", 0.5}};
  const auto get_error = [&](const std::string& text) {
    return get_exception_message([&] { evaluate_expression(text, variables); });
  };
  EXPECT_THAT(get_error("1.5"), HasSubstr("' is not an integer"));
  EXPECT_THAT(get_error("2^-1"), HasSubstr("' is not an integer"));
  EXPECT_THAT(get_error("n * n"), HasSubstr("out of range"));
  EXPECT_THAT(get_error("n / 0"), HasSubstr("divides by zero"));
  EXPECT_THAT(get_error("m"), HasSubstr("not a parameter"));
  EXPECT_THAT(get_error("beta"), HasSubstr("uses beta, which is not an integer"));
  EXPECT_THAT(get_error("(n"), HasSubstr("is missing a ')'"));
  EXPECT_THAT(get_error("1 000"), HasSubstr("unexpected '000'"));
  EXPECT_THAT(get_error(std::string(100'000, '(')), HasSubstr("limit"));
}

// Returns a random expression and its value in C++ integer arithmetic.
std::pair<std::string, Index> make_random_expression(std::mt19937& random, int depth) {
  if (depth == 0) {
    const auto number = static_cast<Index>(random() % 200) - 100;
    return {std::to_string(number), number};
  }
  const auto [left, a] = make_random_expression(random, depth - 1);
  const auto [right, b] = make_random_expression(random, depth - 1);
  const std::size_t operator_index = random() % (b == 0 ? 3 : 5);
  const std::array<Index, 5> values{a + b, a - b, a * b, b == 0 ? 0 : a / b, b == 0 ? 0 : a % b};
  return {fmt::format("({} {} {})", left, "+-*/%"[operator_index], right),
          values.at(operator_index)};
}

TEST(ExpressionTest, RandomExpressionsMatchCxxArithmetic) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto [text, value] = make_random_expression(random, 3);
    ASSERT_EQ(evaluate_expression(text), value) << text;
  }
}

TEST(ExpressionTest, RandomTextEvaluatesOrIsQuotedInTheError) {
  const std::string alphabet = "0123456789e._+-*/%^()?:<>=! n";
  std::mt19937 random(2);
  for (int i = 0; i < 20'000; ++i) {
    std::string text(random() % 10, ' ');
    for (char& ch : text) ch = alphabet[random() % alphabet.size()];
    const std::string error =
        get_exception_message([&] { evaluate_expression(text, {{"n", Index{3}}}); });
    ASSERT_TRUE(error.empty() || error.starts_with("'" + text + "'")) << error;
  }
}

}  // namespace
}  // namespace kbench
