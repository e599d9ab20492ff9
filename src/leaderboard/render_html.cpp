#include <boost/beast/core/detail/base64.hpp>

#include "leaderboard/leaderboard.hpp"
#include "leaderboard_page.hpp"
#include "result/json_writer.hpp"

namespace kbench {
namespace {

// Profiles beyond this total size are listed but not embedded, so that the page loads quickly.
constexpr std::uintmax_t kMaxEmbeddedProfileBytes = 32 << 20;

std::string encode_base64(const std::string& bytes) {
  namespace codec = boost::beast::detail::base64;
  std::string text(codec::encoded_size(bytes.size()), '\0');
  codec::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

// Maps each profile's path to its base64 contents. A report is untrusted, so a profile is read only
// from the report's own directory, and never through a symlink.
Labels load_profiles(const Leaderboard& leaderboard) {
  Labels profiles;
  std::uintmax_t remaining_bytes = kMaxEmbeddedProfileBytes;
  for (const CaseRanking& ranking : leaderboard.rankings) {
    for (const LeaderboardEntry& entry : ranking.entries) {
      const fs::path recorded_path = entry.result->profile.value_or("");
      if (recorded_path.extension() != ".ncu-rep") continue;
      const fs::path& report_file = entry.report->file;
      const fs::path file = report_file.empty()
                                ? recorded_path
                                : report_file.parent_path() / recorded_path.filename();
      std::error_code ignored_error;
      if (!fs::is_regular_file(fs::symlink_status(file, ignored_error))) continue;
      if (fs::file_size(file) > remaining_bytes) continue;
      remaining_bytes -= fs::file_size(file);
      profiles[recorded_path] = encode_base64(read_file(file));
    }
  }
  return profiles;
}

// Escapes every '<', which in JSON occurs only in strings, so that `json` cannot close the element.
void append_json_script(std::string& page, std::string_view id, std::string_view json) {
  page += fmt::format(R"(<script type="application/json" id="{}">)", id);
  for (std::size_t end = 0; (end = json.find('<')) != std::string_view::npos;) {
    page.append(json.substr(0, end)).append("\\u003c");
    json.remove_prefix(end + 1);
  }
  page.append(json).append("</script>\n");
}

}  // namespace

std::string render_html(const Leaderboard& leaderboard) {
  const std::string data = render_json(leaderboard);
  std::string page;
  page.reserve(data.size() + data.size() / 8);
  page += page::kHead;
  append_json_script(page, "data", data);
  append_json_script(page, "profiles", dump_json(make_json(load_profiles(leaderboard))));
  page += page::kTail;
  return page;
}

}  // namespace kbench
