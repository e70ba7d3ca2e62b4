#pragma once

#include <span>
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

[[nodiscard]] std::span<const FuzzTarget> fuzz_targets();

}  // namespace nmt::test
