#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nmt/base/log.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {

// The mean of one or more checkpoints' weights. An ensemble can only stand alone, and keeps its members apart.
class MeanModel {
 public:
  // Throws if they differ in architecture or vocabularies.
  explicit MeanModel(const std::vector<std::string>& paths);

  // Returns the shortlist of the first checkpoint that has one.
  [[nodiscard]] std::optional<Shortlist> shortlist() const;
  // Of an ensemble, this loads the first member.
  [[nodiscard]] std::unique_ptr<Model> load(kernels::Backend& backend) const;
  // Writes what translation needs, and nothing of the runs that trained the checkpoints.
  void write(const std::string& path, StoredType type, const std::optional<Shortlist>& shortlist, Log& log) const;

  // The first checkpoint stands for all in their architecture and their vocabularies.
  [[nodiscard]] const Checkpoint& first() const { return checkpoints_[0]; }
  // Returns the metadata that `write` gives its file.
  [[nodiscard]] Metadata metadata() const;
  [[nodiscard]] std::vector<float> values(const Parameter& parameter, int member) const;

 private:
  // Passes the values on in slices of whole rows.
  void produce(const Parameter& parameter, int member, const TensorToWrite::Sink& sink) const;

  void add_tensor(const Parameter& parameter, int member, StoredType type, TensorsToWrite& tensors, Log& log) const;

  std::deque<Checkpoint> checkpoints_;
};

}  // namespace nmt
