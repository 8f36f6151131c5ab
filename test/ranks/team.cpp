// Ranks as threads, over a transport that gives up at once where a real one would wait.

#include "ranks/team.hpp"

#include "support/catch.hpp"

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>

using namespace bench;
using namespace bench::detail;

namespace {

struct post {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, int>, std::deque<std::string>> boxes;
  std::string aborted;
};

class thread_rank final : public transport {
 public:
  thread_rank(post& shared, int rank) : post_{shared}, rank_{rank} {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return 3; }
  [[nodiscard]] int local_rank() const override { return rank_; }
  void send(int to, const std::string& message) override {
    const std::lock_guard lock{post_.mutex};
    post_.boxes[{rank_, to}].push_back(message);
    post_.changed.notify_all();
  }
  std::optional<std::string> receive(int from, seconds patience) override {
    std::unique_lock lock{post_.mutex};
    auto& box = post_.boxes[{from, rank_}];
    post_.changed.wait_for(lock, patience / 10,
                           [&] { return !box.empty() || !post_.aborted.empty(); });
    if (!post_.aborted.empty()) throw error{post_.aborted};
    if (box.empty()) return std::nullopt;
    std::string message = box.front();
    box.pop_front();
    return message;
  }
  void abort(const std::string& why) noexcept override {
    const std::lock_guard lock{post_.mutex};
    if (post_.aborted.empty()) post_.aborted = why;
    post_.changed.notify_all();
  }

 private:
  post& post_;
  int rank_;
};

using rank_step = std::function<void(team&, transport&, report&)>;

/// Three ranks take one step. Returns what each ends with: the slowest time, or a message.
std::vector<std::string> take_step(const rank_step& step) {
  post shared;
  const auto run = [&](int rank) -> std::string {
    thread_rank carrier{shared, rank};
    team ranks{&carrier};
    const auto take = [&](report& found) { step(ranks, carrier, found); };
    try {
      try {
        ranks.arrive("plan");
        return ranks.finish(std::to_string(std::lround(slowest(ranks.together({}, take)).count())));
      } catch (const must_follow&) {
        return ranks.follow([&](const order&, const std::string&, report& found) { take(found); });
      } catch (const error& e) {
        const bool ends_all = current_rejection().cause == failure_cause::rank;
        return ranks.finish((ends_all ? "all: " : "variant: ") + std::string{e.what()});
      }
    } catch (const failure& e) {
      return std::string{"lost: "} + e.what();
    }
  };
  auto second = std::async(std::launch::async, run, 1);
  auto third = std::async(std::launch::async, run, 2);
  return {run(0), second.get(), third.get()};
}

std::vector<std::string> all(const std::string& text) { return {3, text}; }

}  // namespace

TEST_CASE("no rank leaves a meeting before all have come, and the slowest's time counts") {
  std::atomic<int> arrived = 0;
  CHECK(take_step([&](team& ranks, transport& own, report& found) {
          std::this_thread::sleep_for(std::chrono::milliseconds{own.rank() == 1 ? 20 : 0});
          ++arrived;
          ranks.meet();
          if (arrived != 3) throw error{"too early"};
          found.time = nanoseconds{own.rank() == 1 ? 9 : 4};
        }) == all("9"));
}

TEST_CASE("a rank that throws before a meeting does not hold the others there") {
  const int failing = GENERATE(0, 1, 2);
  CHECK(take_step([&](team& ranks, transport& own, report& /*found*/) {
          if (own.rank() == failing) throw error{"planted"};
          ranks.meet();
        }) == all("all: rank " + std::to_string(failing) + ": planted"));
}

TEST_CASE("a failed check, or an exception on every rank, costs only the variant") {
  CHECK(take_step([](team&, transport& own, report&) {
          if (own.rank() == 2) throw failure{failure_cause::check, "wrong"};
        }) == all("variant: rank 2: wrong"));
  CHECK(take_step([](team&, transport&, report&) { throw error{"planted"}; }) ==
        all("variant: planted"));
}

TEST_CASE("a rank that is left in a collective is freed, and hears why") {
  const int failing = GENERATE(0, 1);
  const auto ends = take_step([&](team&, transport& own, report&) {
    if (own.rank() == failing) throw error{"planted"};
    if (own.rank() == 2) own.receive(1, seconds{600});
  });
  for (const std::string& end : ends) {
    CHECK_THAT(end, ContainsSubstring("lost: ") && ContainsSubstring(": planted; then rank"));
  }
}
