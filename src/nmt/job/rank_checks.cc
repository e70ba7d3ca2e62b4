#include "nmt/job/rank_checks.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"
#include "nmt/data/fingerprint.h"

namespace nmt {
namespace {

// Returns the first rank whose text is not that of rank 0, or 0 if all agree.
std::size_t odd_rank(const Texts& all) {
  return (std::ranges::find_if(all, [&](const std::string& text) { return text != all[0]; }) - all.begin()) %
         all.size();
}

std::string pair_name(std::size_t odd, const Ranks& ranks) {
  if (ranks.hosts() == 1) return fmt::format("ranks 0 and {}", odd);
  return fmt::format("{} and {}", ranks.name_of(0), ranks.name_of(static_cast<int>(odd)));
}

void check_same(std::string_view what, const std::string& mine, Ranks& ranks) {
  if (const std::size_t odd = odd_rank(ranks.all_gather(mine, nullptr)); odd > 0)
    throw Error("{} differ in their {}", pair_name(odd, ranks), what);
}

}  // namespace

void check_same_options(const TrainingJob& job, const OptionTable& table, Ranks& ranks) {
  if (ranks.size() == 1) return;
  check_same("checkpoints to start from", job.start ? job.start->training().dump() : "", ranks);
  std::vector<const Option*> shared;
  for (const Option& option : table.options()) {
    if (!option.is_per_process && !option.is_path && !option.describes_corpus && option.outputs.empty())
      shared.push_back(&option);
  }
  // A preset's choices follow from the given options, so a difference in those is the cause, and is named first.
  for (const bool only_given : {true, false}) {
    for (const Option* option : shared) {
      const std::string value = to_text(stored_texts(job.stored_options.value(option->name, nlohmann::json())));
      const Texts values = ranks.all_gather(value, nullptr);
      const std::size_t odd = odd_rank(values);
      if (odd == 0 || (only_given && ranks.sum(option->is_given() ? 1 : 0) == 0)) continue;
      const Texts origins = ranks.all_gather(option->origin.text(), nullptr);
      throw Error("{} differ in their -{}: '{}' from {}, and '{}' from {}{}", pair_name(odd, ranks), option->name,
                  values[0], origins[0], values[odd], origins[odd],
                  only_given ? "" : ". Nobody gave that option, so their corpora or checkpoints may differ");
    }
  }
  // No rank of a split model has all the vectors, so the comparison of the weights would miss a difference.
  if (job.options.splits())
    check_same("files of -pre_word_vecs_dec", hash_of_file(job.options.pre_word_vecs_dec), ranks);
  check_same("kinds of device", job.options.device.traits().name, ranks);
  check_same("use of the profiler", job.options.profiler.enabled() ? "on" : "off", ranks);
}

void check_same_data(const TrainingData& data, Ranks& ranks) {
  check_same("training pairs", data.train.corpus().fingerprint(), ranks);
  check_same("validation pairs", data.valid ? data.valid->corpus().fingerprint() : "", ranks);
}

void check_same_weights(const Model& model, Ranks& ranks) {
  if (ranks.size() == 1) return;
  Fingerprint weights;
  for (const Parameter& parameter : model.parameters().all) {
    if (parameter.shard) continue;
    for_each_slice(parameter.value(), [&](Matrix slice, int /*first_row*/) {
      const std::vector<float> values = kernels::to_host(model.backend(), slice);
      weights.add(std::as_bytes(std::span(values)));
    });
  }
  weights.end_array();
  check_same("first weights, which come from the vocabularies, the word vectors or -train_from", weights.text(), ranks);
}

}  // namespace nmt
