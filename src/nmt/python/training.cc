#include <optional>

#include "nmt/base/json.h"
#include "nmt/job/train.h"
#include "nmt/monitor/training_log.h"
#include "nmt/python/bindings.h"

namespace nmt::python {
namespace {

// Carries a run's log and events to Python. Once there is something to save, an exception there, such as that of
// Ctrl-C, waits until the run has stopped and saved.
class PythonRun final : public TrainingObserver, public LogSink {
 public:
  PythonRun(nb::handle log, nb::handle listener, const LogOptions& logging)
      : sink_(log), listener_(listener), level_(logging.level) {
    if (!logging.file.empty()) file_.emplace(logging.file, logging.level).set_tag(logging.tag);
  }

  [[nodiscard]] StopToken& token() { return token_; }
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  void write(const LogRecord& record) override {
    if (file_) file_->write(record);
    call_python([&] {
      if (record.level >= level_) sink_.write(record);
    });
  }

  void on_start(std::int64_t /*step*/) override { has_started_ = true; }
  // Taking the GIL can cost milliseconds while other threads run, so it is not done after every short update.
  void on_update(int /*iteration*/, TokenCounts /*tokens*/) override {
    constexpr double kSecondsBetween = 0.1;
    if (since_python_.seconds() > kSecondsBetween) call_python([] {});
  }
  void on_report(const IterationReport& report) override { send("iteration", report.figures()); }
  void on_validation(const Validation& validation) override { send_validation("validation", validation); }
  void on_set_validation(const std::string& name, const Validation& validation) override {
    send_validation("validation_" + name, validation);
  }
  void on_profile(const EpochProfile& epoch) override {
    call_python([&] { listener_.attr("on_tree")(dump_json(to_json(epoch.tree))); });
  }

 private:
  template <class Call>
  void call_python(const Call& call) {
    const nb::gil_scoped_acquire gil;
    try {
      call();
      listener_.attr("poll")();
    } catch (const nb::python_error&) {
      if (!has_started_) throw;
      if (!failure_) failure_ = std::current_exception();
      token_.request_stop();
    }
    since_python_ = {};
  }

  void send(const std::string& kind, const Figures& figures) {
    if (failure_) return;
    call_python([&] {
      const nb::dict by_name;
      for (const auto& [name, value] : figures) by_name[to_str(name)] = value;
      if (nb::cast<bool>(listener_.attr("on_event")(kind, by_name))) token_.request_stop();
    });
  }

  void send_validation(const std::string& kind, const Validation& validation) {
    send(kind, validation.dated(validation.figures()));
  }

  PythonSink sink_;
  nb::handle listener_;
  LogLevel level_;
  std::optional<StreamSink> file_;
  StopToken token_;
  bool has_started_ = false;
  std::exception_ptr failure_;
  profiler::Stopwatch since_python_;
};

std::string run_training(const Flags& flags, nb::handle log, nb::handle listener) {
  const NamedFlags named = named_flags(flags);
  const nb::gil_scoped_release unlocked;
  TrainFlags given;
  const Invocation invocation = give_flags(named, given.table);
  given.table.warn_unless({"log_tag"}, !given.logging.file.empty(), "-log_file");
  Ranks alone;
  const PreparedJob job = prepare_job(given, invocation, alone);

  PythonRun run(log, listener, job.logging);
  TrainingLog lines(run, [](int /*code*/) { return "it was asked to stop"; });
  const TrainingResult result = train(job, alone, run, {&run, &lines}, run.token());
  run.rethrow_failure();
  return dump_json({{"step", result.step},
                    {"stopped", result.ending == TrainingResult::Ending::stop_request},
                    {"best_score", result.best_score ? nlohmann::json(*result.best_score) : nullptr},
                    {"checkpoint", to_json(OptionValue(result.checkpoint))},
                    {"best_checkpoint", to_json(OptionValue(result.best_checkpoint))}});
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train", run_training);
  module.def("describe_train_flags", [] { return describe_flags(TrainFlags().table); });
}

}  // namespace nmt::python
