#include "nmt/checkpoint/averaging.h"

#include <fmt/ranges.h>

#include "nmt/base/json.h"
#include "nmt/base/option_table.h"
#include "nmt/checkpoint/tensor_forms.h"

namespace nmt {

MeanModel::MeanModel(const std::vector<std::string>& paths) : checkpoints_(paths.begin(), paths.end()) {
  const Checkpoint& first = checkpoints_.at(0);
  for (const Checkpoint& model : checkpoints_) {
    if (model.members() > 1 && checkpoints_.size() > 1)
      throw Error("{} is an ensemble of {} models, whose weights have no useful mean", model.path(), model.members());
    const std::string shapes =
        fmt::format("{}", fmt::join(architecture_differences(model.model_options(), first.model_options()), ", "));
    if (!shapes.empty())
      throw Error("{} cannot take the mean with {}, which has {}", first.path(), model.path(), shapes);
    if (const std::string what = model.vocabularies().difference(first.vocabularies()); !what.empty()) {
      throw Error("{} and {} cannot be averaged: their {} differ", first.path(), model.path(), what);
    }
    if (model.vocabularies().rules != first.vocabularies().rules)
      throw Error("{} and {} cannot be averaged: their text rules differ", first.path(), model.path());
  }
}

std::optional<Shortlist> MeanModel::shortlist() const {
  for (const Checkpoint& checkpoint : checkpoints_) {
    if (std::optional<Shortlist> found = checkpoint.read_shortlist()) return found;
  }
  return std::nullopt;
}

void MeanModel::produce(const Parameter& parameter, int member, const TensorToWrite::Sink& sink) const {
  const std::int64_t slice = kernels::round_up(1 << 20, parameter.cols());
  for (std::int64_t first = 0; first < parameter.size(); first += slice) {
    std::vector<float> values(std::min(slice, parameter.size() - first));
    std::vector<double> sums(values.size());
    for (const Checkpoint& checkpoint : checkpoints_) {
      checkpoint.read(member_tensor(member, parameter.name), first, values);
      for (std::size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(sums[i] / static_cast<double>(checkpoints_.size()));
    sink(values);
  }
}

std::vector<float> MeanModel::values(const Parameter& parameter, int member) const {
  std::vector<float> all;
  produce(parameter, member, [&](std::span<const float> slice) { all.insert(all.end(), slice.begin(), slice.end()); });
  return all;
}

std::unique_ptr<Model> MeanModel::load(kernels::Backend& backend) const {
  const Checkpoint& first = checkpoints_[0];
  auto model =
      std::make_unique<Model>(backend, first.model_options(), first.vocabularies(), kernels::Purpose::inference);
  for (const Parameter& parameter : model->parameters().all) {
    int row = 0;
    produce(parameter, 0, [&](std::span<const float> values) {
      const auto rows = static_cast<int>(values.size() / parameter.cols());
      backend.upload(values.data(), parameter.value().row_range(row, rows));
      row += rows;
    });
    parameter.weight.values_changed();
  }
  return model;
}

void MeanModel::add_tensor(const Parameter& parameter, int member, StoredType type, TensorsToWrite& tensors,
                           Log& log) const {
  const std::string name = member_tensor(member, parameter.name);
  const TensorToWrite tensor{parameter.shape,
                             [this, &parameter, member](const auto& sink) { produce(parameter, member, sink); },
                             type == StoredType::int8 ? StoredType::fp32 : type};
  if (type != StoredType::int8 || !parameter.is_gemm_operand()) {
    tensors[name] = tensor;
    return;
  }
  // A trained matrix loses about 1%. One huge weight in a row coarsens all the others.
  constexpr double kHarmlessError = 0.08;
  if (const double error = int8_error(tensor); error > kHarmlessError) {
    log.warning(
        "int8 changes the weights of {} by {:.0f}%, since a few are far larger than the rest. Compare the "
        "translations, or take -precision bf16",
        name, 100 * error);
  }
  add_int8_matrix(name, tensor, tensors);
}

void MeanModel::write(const std::string& path, StoredType type, const std::optional<Shortlist>& shortlist,
                      Log& log) const {
  const Checkpoint& first = checkpoints_[0];
  const ModelParameters weights(first.model_options(), first.vocabularies());
  TensorsToWrite tensors;
  for (int member = 0; member < first.members(); ++member) {
    for (const Parameter& parameter : weights.all) add_tensor(parameter, member, type, tensors, log);
  }
  if (shortlist) add_shortlist(*shortlist, tensors);
  write_safetensors(path, metadata(), tensors);
}

Metadata MeanModel::metadata() const {
  const Checkpoint& first = checkpoints_[0];
  ModelOptions architecture = first.model_options();
  OptionTable table;
  declare(table, architecture);
  nlohmann::json options = table.to_json();
  for (const char* name : {"src_lang", "tgt_lang"}) {
    if (first.options().contains(name)) options[name] = first.options()[name];
  }
  Metadata metadata = checkpoint_metadata(options, first.vocabularies(), first.longest_source());
  if (first.members() > 1) metadata["members"] = dump_json(first.members());
  const auto tuned = std::ranges::find_if(checkpoints_, [](const Checkpoint& one) { return !one.search().is_null(); });
  if (tuned != checkpoints_.end()) metadata["search"] = dump_json(tuned->search());
  return metadata;
}

}  // namespace nmt
