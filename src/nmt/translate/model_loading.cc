#include "nmt/translate/model_loading.h"

#include <deque>
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/checkpoint/checkpoint.h"

namespace nmt {

std::vector<std::unique_ptr<Model>> load_models(const std::vector<std::string>& paths, kernels::Backend& backend,
                                                Log& log) {
  const std::deque<Checkpoint> checkpoints(paths.begin(), paths.end());
  for (const Checkpoint& checkpoint : checkpoints) {
    const std::string what = checkpoint.vocabularies().difference(checkpoints[0].vocabularies());
    if (!what.empty())
      throw Error("{} and {} cannot be an ensemble: their {} differ", paths[0], checkpoint.path(), what);
  }
  double bytes = 0;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Vocabularies& words = checkpoint.vocabularies();
    const ModelParameters weights(checkpoint.model_options(), words.source.size(), words.target.size());
    bytes += sizeof(float) * static_cast<double>(weights.all.count());
  }
  if (backend.facts().gpu.empty()) require_memory(bytes);
  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints) {
    const Vocabularies& words = models.emplace_back(checkpoint.load_model(backend))->vocabularies();
    log.info("Loaded {}. Vocabularies: source {}, target {}", checkpoint.path(), with_commas(words.source.size()),
             with_commas(words.target.size()));
  }
  return models;
}

}  // namespace nmt
