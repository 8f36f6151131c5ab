#pragma once

#include "model/document.hpp"

namespace bench::detail {

/// Brings a file of release 1.0 or 1.1 up to date. Those left some facts to be worked out from
/// warnings and from the command line, and this is the only code that does so.
void upgrade_from_1_1(document& doc);

}  // namespace bench::detail
