#pragma once

// Keeps MPI ranks in step. Only the programs that include this need MPI.

#include <bench/error.hpp>
#include <bench/program.hpp>
#include <bench/ranks.hpp>

#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

namespace bench {

/// While this lives, measurements are in step over a communicator. All its ranks construct one, and
/// destroy it before `MPI_Finalize`.
class mpi_ranks final : transport {
 public:
  explicit mpi_ranks(MPI_Comm ranks = MPI_COMM_WORLD) {
    check(MPI_Comm_dup(ranks, &ours_));
    check(MPI_Comm_rank(ours_, &rank_));
    check(MPI_Comm_size(ours_, &size_));
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(ours_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    check(MPI_Comm_rank(machine, &local_rank_));
    check(MPI_Comm_free(&machine));
  }
  ~mpi_ranks() override {
    for (auto& [to, last] : sending_) MPI_Wait(&last.first, MPI_STATUS_IGNORE);
    MPI_Comm_free(&ours_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int local_rank() const override { return local_rank_; }

 private:
  void send(int to, const std::string& message) override {
    auto& [request, bytes] = sending_.try_emplace(to, MPI_REQUEST_NULL, "").first->second;
    check(MPI_Wait(&request, MPI_STATUS_IGNORE));
    bytes = message;
    check(
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, to, 0, ours_, &request));
  }

  std::optional<std::string> receive(int from, seconds patience) override {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    MPI_Status status;
    for (int arrived = 0; check(MPI_Iprobe(from, 0, ours_, &arrived, &status)), arrived == 0;) {
      if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
      std::this_thread::yield();
    }
    int length = 0;
    check(MPI_Get_count(&status, MPI_CHAR, &length));
    std::string message(static_cast<std::size_t>(length), '\0');
    check(MPI_Recv(message.data(), length, MPI_CHAR, from, 0, ours_, MPI_STATUS_IGNORE));
    return message;
  }

  void abort(const std::string& why) noexcept override {
    std::fprintf(stderr, "libbench: %s\n", why.c_str());
    MPI_Abort(ours_, 1);
  }

  static void check(int code) {
    if (code != MPI_SUCCESS) throw error{"an MPI call failed with error " + std::to_string(code)};
  }

  MPI_Comm ours_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  std::map<int, std::pair<MPI_Request, std::string>> sending_;  ///< the last message to each rank
  in_step in_step_{*this};
};

}  // namespace bench

/// Takes the place of `BENCH_MAIN()` in a program that is started by `mpirun`.
#define BENCH_MPI_MAIN()                                          \
  int main(int argc, char** argv) {                               \
    int threads = 0;                                              \
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads); \
    const int status = [&] {                                      \
      const ::bench::mpi_ranks ranks;                             \
      return ::bench::program{}.run(argc, argv);                  \
    }();                                                          \
    MPI_Finalize();                                               \
    return status;                                                \
  }                                                               \
  static_assert(true)
