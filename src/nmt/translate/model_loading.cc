#include "nmt/translate/model_loading.h"

#include <deque>
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {

namespace {

void check_ensemble(const std::deque<Checkpoint>& checkpoints, Log& log) {
  const Checkpoint& first = checkpoints.at(0);
  for (const Checkpoint& other : checkpoints) {
    if (const std::string what = other.vocabularies().difference(first.vocabularies()); !what.empty())
      throw Error("{} and {} cannot be an ensemble: their {} differ", first.path(), other.path(), what);
    if (other.vocabularies().rules != first.vocabularies().rules)
      log.warning("{} and {} have different text rules. The ensemble reads text as the first does", first.path(),
                  other.path());
  }
}

// Counts the weights, their packed copies and the search's buffers, and takes none of that memory.
double plan_device_bytes(const std::deque<Checkpoint>& checkpoints, const DeviceOptions& device,
                         const std::function<void(TextTranslator&)>& reserve) {
  const std::unique_ptr<kernels::Planner> planner = open_planner(device);
  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints)
    models.push_back(std::make_unique<Model>(*planner, checkpoint.model_options(), checkpoint.vocabularies()));
  TextTranslator translator(models);
  // Any work at all needs the packed weights.
  reserve ? reserve(translator) : translator.reserve(std::vector<std::string>{"."}, {});
  return static_cast<double>(planner->planned_bytes());
}

}  // namespace

std::vector<std::unique_ptr<Model>> load_models(const std::vector<std::string>& paths, const DeviceOptions& device,
                                                kernels::Backend& backend, Log& log,
                                                const std::function<void(TextTranslator&)>& reserve) {
  const std::deque<Checkpoint> checkpoints(paths.begin(), paths.end());
  check_ensemble(checkpoints, log);
  const double bytes = plan_device_bytes(checkpoints, device, reserve);
  log.info("Memory: {} planned for the model and its buffers",
           with_prefix(device.gpuid > 0 ? bytes : peak_after_taking(bytes), "B"));
  if (device.gpuid == 0) require_memory(bytes, {}, &log);

  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Vocabularies& words = models.emplace_back(checkpoint.load_model(backend))->vocabularies();
    log.info("Loaded {}. Vocabularies: source {}, target {}", checkpoint.path(), with_commas(words.source.size()),
             with_commas(words.target.size()));
  }
  return models;
}

}  // namespace nmt
