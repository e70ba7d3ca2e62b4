#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.h"

namespace nmt::test {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t at = random() % bytes.size();
    const std::size_t from = random() % bytes.size();
    switch (random() % 4) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:
        bytes[at] = bytes[from];
        break;
      case 2:
        bytes.insert(at, bytes.substr(from, random() % 12));
        break;
      default:
        bytes.erase(at, random() % 12);
    }
  }
  return bytes;
}

TEST(Parsers, AcceptOrRefuseWhateverTheyAreGiven) {
  std::mt19937 random(1);
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const std::string& seed : target.seeds()) {
      for (int round = 0; round < 500; ++round) {
        const std::string bytes = round == 0 ? seed : mutated(seed, random);
        ASSERT_NO_THROW(target.run(bytes)) << target.name << ": " << testing::PrintToString(bytes);
      }
    }
  }
}

}  // namespace
}  // namespace nmt::test
