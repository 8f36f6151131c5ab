// The rehearsal's reasoning, on observations of every kind in any order.

#include "observe/probes.hpp"

#include "script.hpp"

#include <random>

using namespace script;

namespace {

observation random_answer(const probe& asked, std::mt19937& random, unsigned one_in) {
  const auto chance = [&] { return random() % one_in == 0; };
  observation seen{asked, chance() ? 30ms : 5us, chance() ? 3s : 10us};
  seen.gate_expired = asked.gate && chance();
  seen.empty = asked.gate && chance();
  seen.work_left = chance();
  seen.other_work = asked.linger > 0s && chance();
  seen.capture_failed = asked.captured && chance();
  seen.stray_host_function = asked.traced && chance();
  if (!asked.traced || chance()) return seen;
  seen.trace.emplace().operations = 1;
  if (chance()) seen.trace->blocking_call = "cudaFree";
  if (chance()) stray(seen, chance());
  if (chance()) seen.trace->other_stream = reinterpret_cast<cudaStream_t>(64 + random() % 2);
  return seen;
}

}  // namespace

TEST_CASE("whatever is observed, the rehearsal ends with a call that was watched as it is timed") {
  std::mt19937 random{1};
  const auto coin = [&] { return random() % 2 == 0; };
  for (unsigned trial = 0; trial < 3000; ++trial) {
    const premises given{coin(), coin(), random() % 4 == 0, coin(), coin()};
    observations seen;
    while (const auto asked = next_probe(given, seen)) {
      if (seen.size() == 60) FAIL("trial " << trial << " does not end");
      if (asked->gate && (given.serialised || seen.empty())) FAIL("trial " << trial << " gates");
      seen.push_back(random_answer(*asked, random, 1 + trial % 6));
    }
    const conclusion found = conclude(given, seen);
    CAPTURE(trial);
    REQUIRE(found.typical->asked.calls == 1);
    REQUIRE(found.typical->asked.stream == found.other_stream);
    REQUIRE((found.typical == seen.data() || found.typical->asked.streams == found.streams));
    REQUIRE((found.streams == reach::own_stream) ==
            (found.other_threads || !given.sees_every_stream));
  }
}
