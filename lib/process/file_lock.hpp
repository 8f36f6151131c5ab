#pragma once

#include "io/descriptor.hpp"

#include <filesystem>

namespace bench::detail {

/// Keeps other runs from writing a file. Since saving replaces the file, the lock is on a hidden
/// one beside it. The system drops the lock when the process ends, however that happens.
class file_lock {
 public:
  /// Throws `usage_error` if another run holds it. A file system without locks gives no protection.
  explicit file_lock(const std::filesystem::path& file);
  file_lock(const file_lock&) = delete;
  file_lock& operator=(const file_lock&) = delete;
  ~file_lock();

 private:
  std::filesystem::path path_;
  descriptor held_;
};

}  // namespace bench::detail
