#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/workers.h"

namespace nmt::kernels::cpu {
namespace {

// Part of the conformance runs, to prove that each one has the instruction set that it names.
TEST(ConformanceRun, UsesTheInstructionSetThatItAskedFor) {
  const char* variable = std::getenv("NMT_TEST_ISA");
  const std::string isa = variable != nullptr ? variable : "";
  if (isa.empty()) GTEST_SKIP() << "NMT_TEST_ISA is not set";
  if (isa == "baseline") {
    EXPECT_THAT(instruction_set(), testing::Not(testing::AnyOf("AVX-512", "AVX2", "SSE4")));
  } else {
    EXPECT_EQ(instruction_set(), isa == "AVX3" ? "AVX-512" : isa);
  }
}

#ifdef __aarch64__
// The int8 kernels look for this name, whichever of Highway's NEON targets was chosen.
TEST(ConformanceRun, UsesNeonOnArm) {
  if (std::getenv("NMT_TEST_ISA") != nullptr) GTEST_SKIP() << "NMT_TEST_ISA chooses the instruction set";
  EXPECT_EQ(instruction_set(), "NEON");
}
#endif

TEST(ConformanceRun, NeverFallsBackToOneDnnsReferenceLoop) {
  for (const Precision precision : {Precision::fp32, Precision::bf16}) {
    Workers workers(1, choose_tile_format(precision, GemmLibrary::onednn));
    workers.team.run([&](int /*thread*/) {
      for (const auto [m, k, n] : {std::array{1, 1, 1}, {1, 500, 256}, {7, 33, 16}, {256, 500, 244}, {64, 3264, 80}}) {
        EXPECT_THAT(workers.each[0].kernel.implementation(m, k, n), testing::Not(testing::StartsWith("ref")));
      }
    });
  }
}

TEST(TileFormat, AvoidsIntelsSlowBf16Instructions) {
  std::ifstream file("/proc/cpuinfo");
  const std::string processor(std::istreambuf_iterator<char>(file), {});
  const auto has = [&](const char* word) { return processor.find(word) != std::string::npos; };
  if (!has("GenuineIntel") || !has("avx512_fp16")) GTEST_SKIP() << "this processor does not have them";
  using Type = TileFormat::Type;
  EXPECT_EQ(choose_tile_format(Precision::automatic, GemmLibrary::builtin).type, Type::fp32);
  EXPECT_EQ(choose_tile_format(Precision::bf16, GemmLibrary::builtin).type, Type::bf16);
  if (has("amx_bf16")) return;
  EXPECT_EQ(choose_tile_format(Precision::automatic).type, Type::fp32);
  EXPECT_EQ(choose_tile_format(Precision::automatic, GemmLibrary::onednn).type, Type::fp32);
  EXPECT_EQ(choose_tile_format(Precision::bf16).type, Type::emulated_bf16);
}

}  // namespace
}  // namespace nmt::kernels::cpu
