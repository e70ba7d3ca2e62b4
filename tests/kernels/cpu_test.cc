#include <gmock/gmock.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <thread>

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

TEST(ThreadTeam, RunsEveryShareOnceWhetherItsThreadsSpinOrSleep) {
  const ThreadTeam team(7);
  std::vector<int> runs(team.size());
  for (int region = 0; region < 3000; ++region) {
    team.run([&](int thread) { ++runs[thread]; });
    if (region % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_THAT(runs, testing::Each(3000));
}

TEST(ThreadTeam, KeepsWorkInsideARegionOnItsThreadAndItsRows) {
  ThreadTeam team(3);
  std::vector<int> owners(10, kNoIndex);
  team.run_on_rows([](int thread) { return Range{6 * thread, 6}; },
                   [&] {
                     team.for_rows(10, 100000, [&](Range rows) {
                       std::fill_n(&owners[rows.first], rows.count, team.available().first);
                     });
                   });
  EXPECT_THAT(owners, testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 1, 1, 1));
  const WorkBalance balance = team.take_balance();
  EXPECT_EQ(balance.regions, 1);
  EXPECT_EQ(balance.operations, 1'000'000);
  EXPECT_EQ(balance.busiest, 600'000);
}

TEST(ThreadTeam, CountsStolenWorkForItsOwner) {
  ThreadTeam team(2);
  team.for_each(4, [](int item, int /*thread*/) { ThreadTeam::count(item + 1); });
  EXPECT_EQ(team.take_balance().busiest, 3 + 4);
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
