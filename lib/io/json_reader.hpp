#pragma once

#include "io/json_node.hpp"
#include "model/document.hpp"

#include <exception>
#include <vector>

namespace bench::detail {

/// Reads a result file one result at a time, so that neither its text nor its JSON is held whole.
class document_reader {
 public:
  /// Reads all of the source. Throws `usage_error` if it is not JSON.
  explicit document_reader(const text_source& source);

  /// The JSON without its results, for the readers of other formats.
  [[nodiscard]] json_node root() const { return tree_.root(); }
  /// Whether the JSON claims to be a libbench result file, of any version.
  [[nodiscard]] bool is_libbench() const;
  /// Throws `usage_error` for anything but a result file that this version reads. Call it once.
  document take_document();

 private:
  void add_result(const json_node& node);

  std::vector<result> results_;
  /// A foreign or newer format explains a bad result, and may be declared after it, so the error
  /// is kept until the format is known.
  std::exception_ptr bad_result_;
  json_tree tree_;
};

}  // namespace bench::detail
