#include "nmt/checkpoint/averaging.h"

#include <fmt/ranges.h>

#include <deque>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {
namespace {

void produce_mean(const std::deque<Checkpoint>& models, const Parameter& parameter, const TensorToWrite::Sink& sink) {
  constexpr std::int64_t kSlice = 1 << 20;
  const std::int64_t size = parameter.size();
  for (std::int64_t first = 0; first < size; first += kSlice) {
    std::vector<float> values(std::min(kSlice, size - first));
    std::vector<double> sums(values.size());
    for (const Checkpoint& model : models) {
      model.read(parameter.name, first, values);
      for (std::size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(sums[i] / static_cast<double>(models.size()));
    sink(values);
  }
}

}  // namespace

void export_average(const std::vector<std::string>& paths, const std::string& output, StoredType type) {
  const std::deque<Checkpoint> models(paths.begin(), paths.end());
  const Checkpoint& first = models[0];
  for (const Checkpoint& model : models) {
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

  ModelOptions architecture = first.model_options();
  OptionTable table;
  declare(table, architecture);
  const ModelParameters weights(architecture, first.vocabularies().source.size(), first.vocabularies().target.size());
  std::map<std::string, TensorToWrite> tensors;
  for (const Parameter& parameter : weights.all) {
    tensors[parameter.name] = {parameter.shape, [&](const auto& sink) { produce_mean(models, parameter, sink); }};
  }
  nlohmann::json options = table.to_json();
  for (const char* name : {"src_lang", "tgt_lang"}) {
    if (first.options().contains(name)) options[name] = first.options()[name];
  }
  write_safetensors(output, checkpoint_metadata(options, first.vocabularies()), tensors, type);
}

}  // namespace nmt
