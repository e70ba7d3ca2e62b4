#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

// Each parser must accept any bytes or refuse them with an Error. What it accepts must hold its promises, or the target
// throws std::logic_error. libFuzzer and the seeded property tests both drive these.
namespace nmt::test {

struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view bytes);
  std::vector<std::string> (*seeds)();
};

[[nodiscard]] const std::array<FuzzTarget, 10>& fuzz_targets();

}  // namespace nmt::test
