#include "nmt/job/train.h"

#include <csignal>
#include <cstring>
#include <functional>

#include "nmt/base/option_table.h"
#include "support/training.h"

namespace nmt::test {
namespace {

using Ending = TrainingResult::Ending;
using testing::ElementsAre;

// Notes each event by name, and calls `after_update` with the number of updates so far.
class EventList : public TrainingObserver {
 public:
  explicit EventList(std::function<void(int)> after_update = [](int) {}) : after_update_(std::move(after_update)) {}

  void on_setup() override { add("setup"); }
  void on_start(std::int64_t step) override { add(fmt::format("start at {}", step)); }
  void on_epoch_start(const EpochStart& epoch) override { add(fmt::format("epoch {}", epoch.epoch)); }
  void on_update(int /*iteration*/, TokenCounts /*tokens*/) override { after_update_(++updates_); }
  void on_report(const IterationReport& report) override { add(fmt::format("report at {}", report.step)); }
  void on_validation(const Validation& validation) override { add(fmt::format("validation at {}", validation.step)); }
  void on_save(const std::string& path) override { add(std::filesystem::path(path).stem()); }
  void on_end(const TrainingResult& /*result*/) override { add("end"); }

  [[nodiscard]] const std::vector<std::string>& events() const { return events_; }

 private:
  void add(std::string event) { events_.push_back(std::move(event)); }

  std::function<void(int)> after_update_;
  int updates_ = 0;
  std::vector<std::string> events_;
};

// Returns the bytes after the header: the weights, and the optimiser's state.
std::string tensor_bytes(const std::string& checkpoint) {
  const std::string bytes = read_file(checkpoint);
  std::uint64_t header = 0;
  std::memcpy(&header, bytes.data(), sizeof header);
  return bytes.substr(sizeof header + header);
}

using Train = WithCorpus;

TEST_F(Train, TellsItsObserversInOrderAndReturnsTheResult) {
  EventList observer;
  const TrainingResult result = run(small_run({{"end_epoch", "1"}, {"report_every", "3"}}), {&observer});

  EXPECT_THAT(observer.events(),
              ElementsAre("setup", "start at 0", "epoch 1", "report at 3", "report at 4", "validation at 4",
                          testing::StartsWith("model_epoch1_"), "model_best", "model_checkpoint", "end"));
  EXPECT_EQ(result.ending, Ending::limit);
  EXPECT_EQ(result.step, 4);
  EXPECT_EQ(result.checkpoint, path("model_checkpoint.safetensors"));
  EXPECT_EQ(result.best_checkpoint, path("model_best.safetensors"));
  EXPECT_THAT(result.best_score, testing::Optional(testing::DoubleNear(8, 1)));  // It has hardly learned the 8 words.
}

TEST_F(Train, LeavesTheProcessAlone) {
  testing::internal::CaptureStdout();
  EventList observer([](int) { EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL); });
  run(small_run(), {&observer});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_THAT(logged(), testing::HasSubstr("kept 64 pairs"));
}

TEST_F(Train, StopsOnRequestAndResumesToTheSameBits) {
  Flags options = small_run({{"save_model", path("whole")}, {"average_decay", "0.1"}, {"validation_metric", "bleu"}});
  const TrainingResult whole = run(options);

  options["save_model"] = path("cut");
  StopToken stop;
  EventList stopper([&](int updates) {
    if (updates == 5) stop.request_stop(7);
  });
  const TrainingResult cut = run(options, {&stopper}, stop);
  EXPECT_EQ(cut.ending, Ending::stop_request);
  EXPECT_EQ(cut.stop_code, 7);
  EXPECT_EQ(cut.step, 5);

  Flags inheriting{{"train_from", cut.checkpoint}, {"continue", "true"}, {"threads", "1"}};
  const TrainingResult resumed = run(inheriting);
  EXPECT_EQ(resumed.step, whole.step);
  EXPECT_TRUE(tensor_bytes(resumed.checkpoint) == tensor_bytes(whole.checkpoint));
  EXPECT_EQ(run(inheriting).ending, Ending::nothing_to_train);

  inheriting.insert({{"end_epoch", "13"}, {"max_steps", std::to_string(whole.step + 1)}});  // The default counts too.
  EXPECT_EQ(run(inheriting).step, whole.step + 1);
}

TEST_F(Train, SavesOnRequestAndGoesOn) {
  StopToken stop;
  EventList observer([&](int updates) {
    if (updates == 2) stop.request_save();
    if (updates <= 3) {
      EXPECT_EQ(std::filesystem::exists(path("model_checkpoint.safetensors")), updates == 3);
    }
  });
  EXPECT_EQ(run(small_run(), {&observer}, stop).step, 8);
}

TEST_F(Train, KeepsOnlyTheNewestEpochs) {
  const Flags options =
      small_run({{"valid_src", ""}, {"valid_tgt", ""}, {"end_epoch", "4"}, {"keep_checkpoints", "2"}});
  EXPECT_EQ(run(options).best_checkpoint, "");
  for (int epoch = 1; epoch <= 4; ++epoch) {
    EXPECT_EQ(std::filesystem::exists(path(fmt::format("model_epoch{}.safetensors", epoch))), epoch > 2) << epoch;
  }
}

TEST_F(Train, PlansAndProjectsWithoutSaving) {
  EXPECT_EQ(run(small_run({{"profiler_steps", "3"}})).ending, Ending::planned);
  EXPECT_EQ(run(small_run({{"dry_run", "true"}})).ending, Ending::planned);
  EXPECT_FALSE(std::filesystem::exists(path("model_checkpoint.safetensors")));
}

TEST_F(Train, GivesItsFilesUpWhenAnObserverThrows) {
  EventList failing([](int) { throw std::range_error("from an observer"); });
  EXPECT_THROW(run(small_run(), {&failing}), std::range_error);
  EXPECT_EQ(run(small_run()).step, 8);
  EXPECT_THAT([&] { run(small_run()); }, fails_with("-overwrite"));
}

TEST(TrainOptions, EachSaysWhetherItIsInherited) {
  TrainOptions options;
  OptionTable table;
  declare(table, options);
  ASSERT_GT(table.options().size(), 90);
  for (const Option& option : table.options()) EXPECT_TRUE(option.inherited) << option.name;
}

}  // namespace
}  // namespace nmt::test
