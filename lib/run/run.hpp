#pragma once

#include "model/document.hpp"
#include "plan/plan.hpp"
#include "platform/machine.hpp"
#include "process/channel.hpp"
#include "process/interrupts.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// How a plan is run and reported.
struct run_options {
  // A path of "-" is standard output.
  std::optional<std::string> json;
  std::optional<std::string> csv;
  std::optional<std::string> markdown;
  std::optional<std::string> trace;
  std::optional<std::string> jsonbin;  ///< always a file
  std::vector<std::string> best;
  std::map<std::string, std::string> tags;
  bool quiet = false;

  std::optional<shard_info> shard;
  std::size_t repeat = 1;
  std::optional<seconds> case_timeout;  ///< zero for none; by default it follows from the settings
  bool race = false;                    ///< over the axes of `best`
  bool resume = false;
  bool keep_other_code = false;  ///< a resumed file may hold results of other code
  bool in_process = false;
};

/// Where a run's results go.
class result_sink {
 public:
  /// The results so far. Those before `first_change` are as they were at the last call.
  virtual void save(const document& doc, std::size_t first_change) = 0;
  /// The results at the end. Returns whether everything could be written.
  virtual bool finish(document doc) = 0;

 protected:
  ~result_sink() = default;
};

/// Measures a plan and returns the exit status. A signal that interrupts it ends the process once
/// the sink has the results so far. Throws `usage_error` only before measuring, and `error` if all
/// was measured and written but a worker then failed.
int run_plan(const plan& selected, const run_options& options, const interrupts& signals,
             result_sink& sink, machine& m);

/// The measuring side of a run: does what the supervisor asks until it stops asking.
void serve(channel& supervisor, const plan& selected, machine& m);

/// Does what rank 0 passes on from its `serve`, on a GPU of this rank's own, and returns the exit
/// status that it ends with.
int follow_plan(transport& ranks, const plan& selected, machine& m);

/// All the work of a worker process, which should end afterwards.
void serve_supervisor(int socket, const plan& selected, machine& m);

}  // namespace bench::detail
