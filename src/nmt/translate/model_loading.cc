#include "nmt/translate/model_loading.h"

#include <algorithm>

#include "kernels/host_memory.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"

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

}  // namespace

ModelFiles::ModelFiles(const std::vector<std::string>& paths, Log& log, bool with_shortlist)
    : checkpoints_(paths.begin(), paths.end()) {
  check_ensemble(checkpoints_, log);
  if (!with_shortlist) return;
  for (const Checkpoint& checkpoint : checkpoints_) {
    if (!shortlist_) shortlist_ = checkpoint.read_shortlist();
  }
  if (!shortlist_)
    throw Error("-shortlist: {} has none. Add one with nmt-export -shortlist_src FILE -shortlist_tgt FILE", paths[0]);
}

std::int64_t ModelFiles::parameters() const {
  std::int64_t count = 0;
  for (const Checkpoint& checkpoint : checkpoints_)
    count += ModelParameters(checkpoint.model_options(), checkpoint.vocabularies()).all.count();
  return count;
}

bool ModelFiles::attends_to_tokens() const {
  return std::ranges::none_of(checkpoints_, &ModelOptions::shortens_source, &Checkpoint::model_options);
}

std::string ModelFiles::language(int side) const {
  const nlohmann::json tag = checkpoints_[0].options().value(side == 0 ? "src_lang" : "tgt_lang", nlohmann::json());
  return tag.is_string() ? tag.get<std::string>() : "";
}

int ModelFiles::longest_source() const { return checkpoints_[0].longest_source(); }

void ModelFiles::adopt_stored_precision(DeviceOptions& device) const {
  if (may_default_to_int8(device) && std::ranges::all_of(checkpoints_, &Checkpoint::is_int8))
    device.precision = kernels::Precision::int8;
}

// Counts the weights, their packed copies and the search's buffers, and takes none of that memory.
double ModelFiles::plan_device_bytes(const DeviceOptions& device,
                                     const std::function<void(TextTranslator&)>& reserve) const {
  const std::unique_ptr<kernels::Planner> planner = open_planner(device);
  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints_) {
    models.push_back(std::make_unique<Model>(*planner, checkpoint.model_options(), checkpoint.vocabularies(),
                                             kernels::Purpose::inference));
  }
  models[0]->set_shortlist(shortlist_);
  TextTranslator translator(models);
  reserve ? reserve(translator) : translator.reserve_one_word({});
  return static_cast<double>(planner->planned_bytes());
}

bool ModelFiles::has_room_for_lanes(const DeviceOptions& device, const TranslationOptions& options, Log& log) const {
  try {
    require_memory(2 * plan_device_bytes(device, [&](TextTranslator& planned) { planned.reserve_lanes(options); }));
    return true;
  } catch (const kernels::OutOfMemory&) {
    log.info("The threads share each batch, since memory is too short for a batch on each");
    return false;
  }
}

std::vector<std::unique_ptr<Model>> ModelFiles::load(const DeviceOptions& device, kernels::Backend& backend, Log& log,
                                                     const std::function<void(TextTranslator&)>& reserve) const {
  const double bytes = plan_device_bytes(device, reserve);
  log.info("Memory: {} planned for the model and its buffers",
           with_prefix(device.gpuid > 0 ? bytes : peak_after_taking(bytes), "B"));
  if (device.gpuid == 0) require_memory(bytes, {}, &log);

  std::vector<std::unique_ptr<Model>> models;
  for (const Checkpoint& checkpoint : checkpoints_) {
    const Vocabularies& words =
        models.emplace_back(checkpoint.load_model(backend, kernels::Purpose::inference))->vocabularies();
    log.info("Loaded {}. Vocabularies: source {}, target {}", checkpoint.path(), with_commas(words.source.size()),
             with_commas(words.target.size()));
  }
  models[0]->set_shortlist(shortlist_);
  return models;
}

}  // namespace nmt
