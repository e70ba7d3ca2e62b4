#include "emulation/machine.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

namespace emulation {
namespace {

bool in_profile = false;

struct Counts {
  ~Counts() {
    const char* path = std::getenv("NMT_EMULATED_COUNTS");
    if (path == nullptr) return;
    std::ofstream file(path);
    for (const auto& [what, total] : totals) file << what << ' ' << total << '\n';
  }

  std::map<std::string, std::int64_t> totals;
};

}  // namespace

std::int64_t setting(const char* name, std::int64_t otherwise) {
  const char* text = std::getenv((std::string("NMT_EMULATED_") + name).c_str());
  return text != nullptr ? std::stoll(text) : otherwise;
}

bool does_arithmetic() {
  static const bool does = setting("ARITHMETIC", 1) != 0;
  return does;
}

void count(const std::string& what, std::int64_t amount) {
  static Counts counts;
  counts.totals[what] += amount;
  if (in_profile) counts.totals["profiled_" + what] += amount;
}

void set_profiled(bool profiled) { in_profile = profiled; }

int& current_device() {
  thread_local int device = 0;
  return device;
}

void fault(const std::string& what) {
  std::fprintf(stderr, "emulated GPU fault: %s\n", what.c_str());
  std::abort();
}

}  // namespace emulation
