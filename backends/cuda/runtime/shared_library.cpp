#include "cuda/runtime/shared_library.hpp"

#include "model/format.hpp"

#include <bench/error.hpp>

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace bench::detail {

shared_library::shared_library(const std::string& title, const char* override,
                               std::vector<std::string> candidates) {
  if (const char* chosen = override ? std::getenv(override) : nullptr; chosen && *chosen != '\0') {
    candidates = {chosen};
  }
  std::string cause;
  for (const std::string& file : candidates) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY);
    if (handle_) return;
    if (cause.empty()) cause = dlerror();
  }
  throw error{format("{} could not be loaded ({}){}", title, cause,
                     override ? format(": set {} to its path", override) : "")};
}

void* shared_library::address_of(const char* name) const noexcept { return dlsym(handle_, name); }

std::string shared_library::path() const {
  link_map* loaded = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
  return loaded->l_name;
}

}  // namespace bench::detail
