#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "nmt/checkpoint/safetensors.h"
#include "nmt/model/model.h"
#include "nmt/text/source_tags.h"

namespace nmt {

constexpr int kCheckpointVersion = 1;
constexpr int kMaxMembers = 32;

// A file may hold an ensemble. Its first member is member 0, whose tensors have the parameters' own names.
[[nodiscard]] inline std::string member_tensor(int member, const std::string& parameter) {
  return member == 0 ? parameter : "member" + std::to_string(member + 1) + '.' + parameter;
}

// A matrix in a back end's memory, as a checkpoint names it.
struct StoredMatrix {
  std::string name;
  Shape shape;
  kernels::Matrix matrix;
  const kernels::Weight* weight = nullptr;  // This is the handle over the matrix, if it has one.
  std::optional<Shard> shard;               // In a split model, the matrix has only these words of the tensor's.

  // Describes a matrix that is shaped like the parameter's value.
  [[nodiscard]] static StoredMatrix like(const Parameter& parameter, std::string name, kernels::Matrix matrix) {
    const bool is_value = matrix.data == parameter.value().data;
    return {std::move(name), parameter.shape, matrix, is_value ? &parameter.weight : nullptr, parameter.shard};
  }
};

// What a checkpoint holds besides the weights and vocabularies.
struct CheckpointExtras {
  nlohmann::json options;              // by flag name
  nlohmann::json training;             // A model without a state to resume from has null.
  std::vector<StoredMatrix> matrices;  // A matrix that has a parameter's name is stored in its place.
  int longest_source = 0;              // See Checkpoint::longest_source.
};

[[nodiscard]] Metadata checkpoint_metadata(const nlohmann::json& options, const Vocabularies& vocabularies,
                                           int longest_source);

// Returns how much of a checkpoint's header the vocabularies and the subword models take.
[[nodiscard]] double vocabulary_header_bytes(const Vocabularies& vocabularies);

// Throws, and leaves any old file alone, if a value is not finite. All ranks of a split model call it, and send their
// shards to rank 0, which writes the file.
void save_checkpoint(const std::string& path, const Model& model, const CheckpointExtras& extras);

// An open checkpoint whose tensors agree with its options and vocabularies.
class Checkpoint {
 public:
  explicit Checkpoint(const std::string& path);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] const nlohmann::json& options() const { return options_; }
  [[nodiscard]] const nlohmann::json& training() const { return training_; }
  [[nodiscard]] const ModelOptions& model_options() const { return model_options_; }
  [[nodiscard]] const Vocabularies& vocabularies() const { return vocabularies_; }
  // Returns the most tokens that a source had in training. Where the file does not say, it returns the limit that the
  // run had, or else 0.
  [[nodiscard]] int longest_source() const;
  // Returns the pairs of languages that the run was trained on, of which there is at least one.
  [[nodiscard]] std::vector<Languages> languages() const;
  [[nodiscard]] int members() const { return members_; }
  // Returns the flags of the search that was tuned for each target language, or null.
  [[nodiscard]] nlohmann::json search() const { return metadata("search"); }
  [[nodiscard]] const SafetensorsReader& file() const { return file_; }
  [[nodiscard]] bool is_int8() const { return is_int8_; }
  [[nodiscard]] std::optional<Shortlist> read_shortlist() const;

  // The model comes without its shortlist.
  [[nodiscard]] std::unique_ptr<Model> load_model(kernels::Backend& backend,
                                                  kernels::Purpose purpose = kernels::Purpose::training,
                                                  int member = 0) const;
  // Loads the weights into a model of the same architecture.
  void load_weights(Model& model, int member = 0) const;
  void load(const StoredMatrix& destination, kernels::Backend& backend) const;
  // Reads a tensor's values from the `first` on. Throws if one is not finite.
  void read(const std::string& name, std::int64_t first, std::span<float> values) const;

 private:
  [[nodiscard]] nlohmann::json metadata(const std::string& key) const;
  void check_tensors();

  SafetensorsReader file_;
  nlohmann::json options_;
  nlohmann::json training_;
  ModelOptions model_options_;
  Vocabularies vocabularies_;
  int members_ = 1;
  bool is_int8_ = false;
};

}  // namespace nmt
