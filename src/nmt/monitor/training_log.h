#pragma once

#include <functional>
#include <string>
#include <utility>
#include "nmt/train/training_observer.h"

namespace nmt {

// Logs a run's progress in OpenNMT's lines.
class TrainingLog final : public TrainingObserver {
 public:
  // Says in words what the code of a stop request stands for.
  using DescribeStop = std::function<std::string(int code)>;

  TrainingLog(LogSink& sink, DescribeStop describe_stop) : log_(sink), describe_stop_(std::move(describe_stop)) {}

  void on_report(const IterationReport& report) override;
  void on_validation(const Validation& validation) override;
  void on_set_validation(const std::string& name, const Validation& validation) override;
  void on_profile(const EpochProfile& epoch) override;
  void on_save(const std::string& path) override { log_.info("Saved {}", path); }
  void on_end(const TrainingResult& result) override;

 private:
  Log log_;
  DescribeStop describe_stop_;
};

}  // namespace nmt
