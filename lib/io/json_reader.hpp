#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"

#include <bench/error.hpp>

#include <functional>
#include <istream>

namespace bench::detail {

/// The file is JSON, but holds no results.
struct foreign_format : usage_error {
  using usage_error::usage_error;
};

/// Gives the results in another program's JSON, or nothing if it does not know the format either.
using foreign_reader = std::function<std::optional<document>(const json_node&)>;

/// Reads a result file one result at a time, so that neither its text nor its JSON is held whole.
/// Throws `usage_error`, with the name and the cause, for anything that this version cannot read.
document read_document(const std::string& name, std::istream& text,
                       const foreign_reader& read_foreign = {});

/// Brings a file of release 1.0 or 1.1 up to date. Those left some facts to be worked out from
/// warnings and from the command line, and this is the only code that does so.
void upgrade_from_1_1(document& doc);

}  // namespace bench::detail
