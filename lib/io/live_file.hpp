#pragma once

#include "io/destination.hpp"
#include "model/document.hpp"

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace bench::detail {

/// Saves a result file as the run goes. Whenever the process dies or the disk fills, the path holds
/// a whole document: the one that was there before, or the last one saved.
///
/// A save costs as much as what changed since the previous ones, so the total is linear. A
/// destination that cannot be replaced (a device, a FIFO) is written once, by `finish`.
class live_file {
 public:
  /// Touches nothing yet. Throws `error` if the path cannot be written.
  explicit live_file(const std::string& path);
  live_file(const live_file&) = delete;
  live_file& operator=(const live_file&) = delete;

  /// Says that a result that may have been saved has changed or moved. Appending needs no notice.
  /// The next saves rewrite the results from this one on.
  void changed(std::size_t index);

  /// Makes `doc` the file's content; its run and devices may differ from one call to the next.
  /// Throws `error`, and may be called again afterwards.
  void save(const document& doc);
  /// Writes `doc` whole and for good. Throws `error`.
  void finish(const document& doc);

 private:
  destination target_;
  std::unique_ptr<destination::draft> hidden_;
  std::vector<std::size_t> hidden_ends_;  ///< where each up-to-date result ends in that copy
  std::vector<std::size_t> visible_ends_;
  std::size_t visible_size_ = 0;
  std::string devices_;
};

}  // namespace bench::detail
