#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Text for people: users' own, made to stay text in each kind of output, and stock phrases.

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

std::string lower_case(std::string_view text);

/// "unknown axis 'm'; did you mean 'n'?", followed by all the choices when there are few.
std::string unknown_name(std::string_view kind, std::string_view given,
                         const std::vector<std::string>& choices);

}  // namespace bench::detail
