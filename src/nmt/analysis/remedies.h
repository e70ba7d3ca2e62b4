#pragma once

#include <string>
#include <string_view>

#include "nmt/analysis/parts.h"
#include "nmt/analysis/roofline.h"

namespace nmt {

// Picks the advice that fits a run's options. Each sentence starts with a space, and is empty if nothing fits.
class Remedies {
 public:
  Remedies(const Record& record, const EpochProfile& epoch) : record_(record), epoch_(epoch) {}

  [[nodiscard]] std::string less_work(const Part& part) const;
  // `path` is below the main node.
  [[nodiscard]] std::string faster(std::string_view path, Bound bound) const;
  [[nodiscard]] std::string larger_batches() const;
  [[nodiscard]] std::string lower_precision() const;

 private:
  [[nodiscard]] bool trains() const { return epoch_.main().name == "train"; }
  [[nodiscard]] bool on_host() const { return record_.hardware.gpu.empty(); }
  [[nodiscard]] bool on_cuda() const { return !on_host() && kind_of_device(record_.hardware.gpu) == "GPU"; }
  [[nodiscard]] nlohmann::json option(const char* name) const { return record_.option(name); }
  [[nodiscard]] double number(const char* name) const;
  [[nodiscard]] bool names_file(const char* name) const;
  [[nodiscard]] bool may_take_cudnn() const;
  [[nodiscard]] std::string smaller_output_layer(double seconds) const;

  const Record& record_;
  const EpochProfile& epoch_;
};

}  // namespace nmt
