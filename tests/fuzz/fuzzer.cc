// libFuzzer's entry. NMT_FUZZ_TARGET picks the parser, and its seeds go into the folder NMT_FUZZ_CORPUS.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "fuzz/targets.h"

namespace {

const nmt::test::FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(*-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("NMT_FUZZ_TARGET");
  for (const nmt::test::FuzzTarget& target : nmt::test::fuzz_targets()) {
    if (name != nullptr && target.name == name) chosen = &target;
  }
  if (chosen == nullptr) throw std::invalid_argument("NMT_FUZZ_TARGET names no target");
  if (const char* folder = std::getenv("NMT_FUZZ_CORPUS")) {
    int number = 0;
    for (const std::string& seed : chosen->seeds())
      std::ofstream(folder + ("/seed" + std::to_string(++number))) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(*-identifier-naming)
