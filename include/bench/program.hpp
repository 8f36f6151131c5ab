#pragma once

#include <bench/detail/function.hpp>
#include <bench/detail/macros.hpp>

#include <string>
#include <string_view>

namespace bench {
namespace detail {
struct program_hooks;
}

/// The command line and everything behind it.
///
/// Cases are measured in a worker, which is this executable started again with the same arguments.
/// A custom `main` therefore runs at least twice, and must register the same benchmarks each time.
/// Keep CUDA calls out of it: `on_device_setup` is the place for them.
class BENCH_DETAIL_EXPORT program {
 public:
  program();
  program(const program&) = delete;
  program& operator=(const program&) = delete;
  ~program();

  /// Adds `--name VALUE` to the command line and to `--help`. An exception from `take` is a usage
  /// error.
  program& option(std::string_view name, std::string_view help,
                  detail::function<void(const std::string&)> take);
  /// Adds `--name`.
  program& flag(std::string_view name, std::string_view help, detail::function<void()> set);
  /// Runs after parsing and before planning: register benchmarks that depend on your flags here.
  program& on_parsed(detail::function<void()> hook);

  /// Returns the exit status. Does not return in a worker. Register everything first, and do not
  /// run two programs, or `measure` on another thread, at the same time.
  int run(int argc, const char* const* argv);

 private:
  detail::program_hooks* hooks_;
};

}  // namespace bench

#define BENCH_MAIN()                                                             \
  int main(int argc, char** argv) { return ::bench::program{}.run(argc, argv); } \
  static_assert(true)
