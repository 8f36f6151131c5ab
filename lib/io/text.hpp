#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Users' text, made to stay text in each kind of output.

namespace bench::detail {

/// Bytes that are not UTF-8 become U+FFFD, exactly as in the JSON.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 on one line, with a space for each control character.
std::string printable(std::string_view text);
/// The terminal columns that printable text fills.
std::size_t display_width(std::string_view text);

/// Printable, and with nothing that Markdown, its tables or its HTML would act on.
std::string markdown_text(std::string_view text);
/// Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe first.
std::string csv_text(std::string_view text);

/// "1 result", "2 results"
std::string count_of(std::size_t count, std::string_view noun);

}  // namespace bench::detail
