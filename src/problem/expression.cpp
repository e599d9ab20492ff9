#include "problem/expression.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "util/error.hpp"

namespace kbench {
namespace {

// This also bounds the parser's recursion depth.
constexpr std::size_t kMaxExpressionLength = 1000;

// Represents every Index exactly, and any product of two without overflow.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

// A recursive-descent parser that evaluates the expression as it reads it.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, const Values& variables)
      : text_(text), remaining_(text), variables_(variables) {}

  Index parse() {
    const Number value = parse_conditional();
    skip_spaces();
    if (!remaining_.empty()) fail(fmt::format("has an unexpected '{}'", remaining_));
    return static_cast<Index>(value);
  }

 private:
  [[noreturn]] void fail(std::string_view message) const {
    throw UsageError("'{}' {}", text_, message);
  }

  // Returns `value`, or throws if it is not representable as an Index. Errors are suppressed in the
  // untaken branch of a conditional.
  [[nodiscard]] Number check_integer(Number value) const {
    if (untaken_branch_depth_ > 0) return 0;
    if (!(std::fabs(value) < 0x1p63L)) fail("is out of range: the limit is 2^63 - 1");
    if (value != std::trunc(value)) fail("is not an integer");
    return value;
  }

  void skip_spaces() {
    remaining_.remove_prefix(std::min(remaining_.find_first_not_of(" \t"), remaining_.size()));
  }

  bool consume(std::string_view token) {
    skip_spaces();
    if (!remaining_.starts_with(token)) return false;
    remaining_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!consume(token)) fail(fmt::format("is missing a '{}'", token));
  }

  Number parse_branch(bool is_taken) {
    untaken_branch_depth_ += is_taken ? 0 : 1;
    const Number value = parse_conditional();
    untaken_branch_depth_ -= is_taken ? 0 : 1;
    return value;
  }

  Number parse_conditional() {
    const Number condition = parse_comparison();
    if (!consume("?")) return condition;
    const Number if_true = parse_branch(condition != 0);
    expect(":");
    const Number if_false = parse_branch(condition == 0);
    return condition != 0 ? if_true : if_false;
  }

  Number parse_comparison() {
    const Number left = parse_sum();
    if (consume("==")) return left == parse_sum() ? 1 : 0;
    if (consume("!=")) return left != parse_sum() ? 1 : 0;
    if (consume("<=")) return left <= parse_sum() ? 1 : 0;
    if (consume(">=")) return left >= parse_sum() ? 1 : 0;
    if (consume("<")) return left < parse_sum() ? 1 : 0;
    if (consume(">")) return left > parse_sum() ? 1 : 0;
    return left;
  }

  Number parse_sum() {
    for (Number value = parse_product();;) {
      if (consume("+")) {
        value = check_integer(value + parse_product());
      } else if (consume("-")) {
        value = check_integer(value - parse_product());
      } else {
        return value;
      }
    }
  }

  Number parse_divisor() {
    const Number value = parse_power();
    if (value == 0 && untaken_branch_depth_ == 0) fail("divides by zero");
    return value;
  }

  Number parse_product() {
    for (Number value = parse_power();;) {
      if (consume("*")) {
        value = check_integer(value * parse_power());
      } else if (consume("/")) {
        const Number divisor = parse_divisor();
        value = check_integer((value - std::fmod(value, divisor)) / divisor);
      } else if (consume("%")) {
        value = check_integer(std::fmod(value, parse_divisor()));
      } else {
        return value;
      }
    }
  }

  Number parse_power() {
    if (consume("-")) return -parse_power();
    const Number base = parse_operand();
    return consume("^") || consume("**") ? check_integer(std::pow(base, parse_power())) : base;
  }

  // Reads an identifier or a number, including the sign of the number's exponent.
  std::string read_token() {
    skip_spaces();
    std::string text;
    for (; !remaining_.empty(); remaining_.remove_prefix(1)) {
      const char ch = remaining_.front();
      const bool is_in_exponent =
          !text.empty() && isdigit(text.front()) != 0 && tolower(text.back()) == 'e';
      const std::string_view punctuation = is_in_exponent ? "_.+-" : "_.";
      if (isalnum(ch) == 0 && !punctuation.contains(ch)) break;
      text += ch;
    }
    return text;
  }

  Number parse_operand() {
    if (consume("(")) {
      const Number value = parse_conditional();
      expect(")");
      return value;
    }
    std::string text = read_token();
    if (const auto it = variables_.find(text); it != variables_.end()) {
      if (const Index* value = std::get_if<Index>(&it->second)) return *value;
      fail(fmt::format("uses {}, which is not an integer", text));
    }
    if (!variables_.empty() && !text.empty() && isalpha(text.front()) != 0) {
      fail(fmt::format("uses {}, which is not a parameter", text));
    }
    std::erase(text, '_');
    Number value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
      fail("is not a number: write it as 1000000, 1e6, 2^20 or 1_000_000");
    }
    return check_integer(value);
  }

  std::string_view text_;
  std::string_view remaining_;
  const Values& variables_;
  int untaken_branch_depth_ = 0;
};

}  // namespace

Index evaluate_expression(std::string_view expression, const Values& variables) {
  if (expression.size() > kMaxExpressionLength) {
    throw UsageError("an expression is longer than the limit of {} characters",
                     kMaxExpressionLength);
  }
  return ExpressionParser(expression, variables).parse();
}

double parse_real(std::string_view text) {
  double value = 0;
  const char* const text_end = text.data() + text.size();
  const auto [end, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text_end, value);
  if (error != std::errc() || end != text_end || !std::isfinite(value)) {
    throw UsageError("'{}' is not a finite number", text);
  }
  return value;
}

double parse_positive_real(std::string_view text) {
  const double value = parse_real(text);
  if (value <= 0) throw UsageError("'{}' is not positive", text);
  return value;
}

}  // namespace kbench
