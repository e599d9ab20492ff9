# Embeds the page's HTML, CSS and scripts in a header, as the strings before and after the data.

set(page_directory "${CMAKE_CURRENT_LIST_DIR}/page")
file(GLOB page_files "${page_directory}/*")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})

file(READ "${page_directory}/style.css" STYLE)
set(SCRIPT "")
foreach(name dom table charts figures kernel app)
  file(READ "${page_directory}/${name}.js" text)
  string(APPEND SCRIPT "${text}")
endforeach()

file(READ "${page_directory}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
string(REPLACE "<!-- data -->\n" ")page\";\ninline constexpr const char* kTail = R\"page(" page "${page}")
file(CONFIGURE OUTPUT leaderboard_page.hpp @ONLY CONTENT "#pragma once
namespace kbench::page {
inline constexpr const char* kHead = R\"page(@page@)page\";
}
")
