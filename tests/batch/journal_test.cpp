#include "batch/journal.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "result/synthetic.hpp"
#include "support/workspace.hpp"

namespace kbench {
namespace {

class JournalTest : public Workspace {
 protected:
  static std::string make_record_line(const std::string& key) {
    return render_record(
        {"entry-" + key, key, "g", make_passing_result(key, 5), {{"device", "GPU A"}}, {}});
  }

  // Writes `text` to a journal, opens it for appending, and returns the file's contents afterward.
  [[nodiscard]] std::string open_and_read_back(const std::string& text) const {
    write_text("j.jsonl", text);
    const Journal journal(get_path("j.jsonl"), Journal::Access::append);
    return read_file(get_path("j.jsonl"));
  }
};

TEST_F(JournalTest, TruncationAtAnyByteLosesOnlyTruncatedRecord) {
  const std::string first = make_record_line("a"), second = make_record_line("b");
  for (std::size_t size = 0; size + 1 < second.size(); size += size < 20 ? 1 : 37) {
    ASSERT_EQ(open_and_read_back(first + second.substr(0, size)), first) << size;
  }
  EXPECT_EQ(open_and_read_back(first + second.substr(0, second.size() - 1)), first + second);
}

TEST_F(JournalTest, CrlfAndCrLineEndingsCauseNoDataLoss) {
  const std::string lf_text = make_record_line("a") + make_record_line("b");
  const std::string crlf_text = "\xef\xbb\xbf" + boost::replace_all_copy(lf_text, "\n", "\r\n");
  EXPECT_EQ(open_and_read_back(crlf_text), crlf_text);

  const std::string cr_text = boost::replace_all_copy(lf_text, "\n", "\r");
  EXPECT_THAT(get_exception_message([&] { return open_and_read_back(cr_text); }),
              testing::HasSubstr("j.jsonl:1: "));
  EXPECT_EQ(read_file(get_path("j.jsonl")), cr_text);
}

}  // namespace
}  // namespace kbench
