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

TEST(ThreadTeam, GivesEachRowToOneThread) {
  for (const int rows : {0, 1, 2, 7, 100}) {
    std::vector<int> visits(rows);
    ThreadTeam(3).for_rows(rows, 100000, [&](Range mine) {
      for (int r = mine.first; r < mine.end(); ++r) ++visits[r];
    });
    EXPECT_THAT(visits, testing::Each(1));
  }
}

TEST(ThreadTeam, RethrowsWhatAWorkerThrows) {
  const auto fail = [](int thread) {
    if (thread == 1) throw std::range_error("from a worker");
  };
  EXPECT_THROW(ThreadTeam(2).run(fail), std::range_error);
}

TEST(ThreadTeam, FlushesDenormalsInsideOnly) {
  const auto has_denormals = [] {
    const volatile float small = 1e-30F;
    const volatile float product = small * 1e-10F;
    return product > 0;
  };
  ThreadTeam(2).run([&](int /*thread*/) { EXPECT_FALSE(has_denormals()); });
  EXPECT_TRUE(has_denormals());
}

}  // namespace
}  // namespace nmt::kernels::cpu
