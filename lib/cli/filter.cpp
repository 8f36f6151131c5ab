#include "cli/filter.hpp"

#include "model/format.hpp"
#include "model/identity.hpp"

#include <pthread.h>

#include <future>
#include <regex>

namespace bench::detail {
namespace {

/// std::regex recurses for each character of a pattern and of a match, so long text overflows an
/// ordinary stack. This gives `action` one that is large enough for so many characters.
void with_stack_for(std::size_t characters, const std::function<void()>& action) {
  constexpr std::size_t bytes_per_character = 4096;
  constexpr std::size_t safe_on_any_stack = 500;
  if (characters <= safe_on_any_stack) return action();

  std::packaged_task<void()> task{action};
  std::future<void> outcome = task.get_future();
  const auto run = [](void* given) -> void* {
    (*static_cast<decltype(task)*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, characters * bytes_per_character);
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, run, &task) == 0;
  ::pthread_attr_destroy(&attributes);
  if (!started) throw usage_error{format("--filter: no memory to match {} characters", characters)};
  ::pthread_join(thread, nullptr);
  outcome.get();
}

plan matching_pattern(const std::vector<plan_entry>& entries, const std::string& pattern,
                      shard_info shard) {
  std::regex regex;
  with_stack_for(pattern.size(), [&] { regex = pattern; });
  const auto keep = [&](const std::string& benchmark, const std::string& name) {
    bool found = false;
    with_stack_for(pattern.size() + name.size(), [&] {
      found = std::regex_search(benchmark, regex) || std::regex_search(name, regex);
    });
    return found;
  };
  return plan{entries, keep, shard};
}

/// An id is a case's name, then perhaps a variant, then a backend, and then perhaps a device.
bool is_id_of(const std::string& name, const std::string& text) {
  if (text.rfind(name + '/', 0) != 0) return false;
  const std::string rest = text.substr(name.size() + 1);
  const std::string backend = rest.substr(0, rest.find("/device="));
  return rest.rfind(format("{}=", variant_axis), 0) == 0 ||
         (!backend.empty() && backend.find_first_of("/=") == std::string::npos);
}

}  // namespace

plan filtered_plan(const std::vector<plan_entry>& entries, const std::string& text,
                   shard_info shard) {
  std::string complaint = " matches no case; --list shows what there is";
  try {
    plan selected = matching_pattern(entries, text, shard);
    if (selected.unsharded_size() != 0) return selected;
  } catch (const std::regex_error& e) {
    complaint = format(": bad regular expression: {}", e.what());
  }
  const auto keep = [&](const std::string& /*benchmark*/, const std::string& name) {
    return name.find(text) != std::string::npos || is_id_of(name, text);
  };
  plan selected{entries, keep, shard};
  if (selected.unsharded_size() == 0) throw usage_error{format("--filter '{}'{}", text, complaint)};
  return selected;
}

}  // namespace bench::detail
