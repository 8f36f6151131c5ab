#pragma once

#include "model/document.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace bench::detail {

/// The text of a result file, in format 1, with one result on each line. Bytes that are not UTF-8
/// become U+FFFD, and numbers that are not finite become null.
std::string render_json(const document& doc);

/// Throws `usage_error`, naming the file and the cause, for anything but a result file that this
/// version reads.
document load_document(const std::string& path);

/// The members of a file's top-level object other than "results", with commas between them.
std::string header_members(const document& doc);

/// Parts of a document as JSON without a line break. `devices` serves the result's derived rates,
/// which are not read back.
std::string to_line(const result& r, const std::vector<device_info>& devices = {});
std::string to_line(const std::vector<device_info>& devices);
std::string to_line(const software_versions& versions);
std::string to_line(const std::vector<axis_value>& axes);
std::string json_string(const std::string& text);
/// Null if the number is not finite.
std::string json_number(double number);

/// The reverse of `to_line`. These throw `usage_error`.
result parse_result(std::string_view line);
std::vector<device_info> parse_devices(std::string_view line);
software_versions parse_versions(std::string_view line);

}  // namespace bench::detail
