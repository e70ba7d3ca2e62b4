#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nmt {

constexpr int kMaxThreads = 1024;

struct ThreadCount {
  int threads = 1;
  std::string reason;  // The log says what decided the count in these words.
};

// Counts the job's processes, this one included, that have the same cores and the same host.
struct Sharing {
  int cores = 1;
  int host = 1;
};

// These facts limit a process's threads.
struct Machine {
  std::optional<std::string> omp_num_threads;
  std::vector<int> allowed_cpus;
  std::filesystem::path root = "/";  // sys/ and proc/ lie under the root.

  Sharing sharing;

  static Machine current();
};

// Chooses `requested` unless it is 0, else OMP_NUM_THREADS, else the physical cores that affinity and the CPU quota
// allow, divided among the processes that share them.
[[nodiscard]] ThreadCount choose_thread_count(int requested, const Machine& machine);

}  // namespace nmt
