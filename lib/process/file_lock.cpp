#include "process/file_lock.hpp"

#include "model/format.hpp"

#include <bench/error.hpp>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace bench::detail {

file_lock::file_lock(const std::filesystem::path& file) : path_{file} {
  // A hash, because the name itself may already be as long as names can be.
  const std::size_t name = std::hash<std::string>{}(file.filename().string());
  path_.replace_filename(format(".libbench-{:016x}.lock", name));
  for (;;) {
    held_ = descriptor{::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)};
    if (held_.get() < 0) return;
    if (::flock(held_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw usage_error{
          format("another run is writing '{}'; give each its own file", file.string())};
    }
    // The previous holder may have removed the file between our opening and locking it.
    struct stat locked {};
    struct stat named {};
    if (::fstat(held_.get(), &locked) != 0) return;
    if (::stat(path_.c_str(), &named) == 0 && named.st_ino == locked.st_ino) return;
  }
}

file_lock::~file_lock() {
  if (held_.get() >= 0) ::unlink(path_.c_str());
}

}  // namespace bench::detail
