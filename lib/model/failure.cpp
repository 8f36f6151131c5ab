#include "model/failure.hpp"

#include <new>

namespace bench::detail {

rejection current_rejection() {
  const std::string threw = "the benchmark threw";
  try {
    throw;
  } catch (const unsupported& e) {
    return {status::unsupported, std::nullopt, e.what()};
  } catch (const rejected& e) {
    return e.why;
  } catch (const failure& e) {
    return failed(e.cause, e.what());
  } catch (const error& e) {
    return failed(failure_cause::benchmark, e.what());
  } catch (const std::bad_alloc& e) {
    return failed(failure_cause::out_of_memory, threw + ": " + e.what());
  } catch (const std::exception& e) {
    return failed(failure_cause::benchmark, threw + ": " + e.what());
  } catch (...) {
    return failed(failure_cause::benchmark, threw + " something that is not a std::exception");
  }
}

void reject(result& r, rejection why) {
  result bare;
  bare.id = std::move(r.id);
  bare.benchmark = std::move(r.benchmark);
  bare.axes = std::move(r.axes);
  bare.backend = std::move(r.backend);
  bare.device = r.device;
  bare.settings = std::move(r.settings);
  bare.wall_s = r.wall_s;
  bare.status = why.status;
  bare.cause = why.cause;
  bare.message = std::move(why.message);
  r = std::move(bare);
}

}  // namespace bench::detail
