#include "nmt/translate/tuned_search.h"

#include <nlohmann/json.hpp>

#include "nmt/base/errors.h"

namespace nmt {

// Whoever asks for samples wants the model's own distribution, and one of OpenNMT's normalisations replaces the length.
void TunedSearch::apply_to(CallOptions& options) const {
  SearchOptions& search = options.search;
  const CallOptions::Given& given = options.given;
  if (search.returns_samples()) return;
  if (!given.mbr && !given.beam_size && !search.normalises()) search.mbr = mbr;
  if (!given.beam_size) search.beam_size = beam_size;
  if (!given.block_ngram_repeat) search.block_ngram_repeat = block_ngram_repeat;
  if (!given.length_ratio && !search.normalises()) search.length_ratio = length_ratio;
}

nlohmann::json TunedSearch::to_json() const {
  return {{"beam_size", beam_size},
          {"length_ratio", length_ratio},
          {"block_ngram_repeat", block_ngram_repeat},
          {"mbr", mbr}};
}

std::string TunedSearch::flags() const {
  std::string text = fmt::format("-length_ratio {}", length_ratio);
  if (beam_size != SearchOptions().beam_size && mbr == 0) text += fmt::format(" -beam_size {}", beam_size);
  if (block_ngram_repeat > 0) text += fmt::format(" -block_ngram_repeat {}", block_ngram_repeat);
  if (mbr > 0) text += fmt::format(" -mbr {}", mbr);
  return text;
}

// The flags' own table reads the values, so a file can hold none that a user could not give.
TunedSearches read_tuned_searches(const Checkpoint& checkpoint) {
  const nlohmann::json stored = checkpoint.search();
  if (!stored.is_null() && !stored.is_object())
    throw Error("{} is damaged: its search is not a JSON object", checkpoint.path());
  TunedSearches searches;
  for (const auto& [language, flags] : stored.items()) {
    CallOptions options;
    OptionTable table;
    declare_search(table, options);
    table.merge(flags, {Source::checkpoint, checkpoint.path()});
    const SearchOptions& search = options.search;
    searches[language] = {search.beam_size, search.length_ratio, search.block_ngram_repeat, search.mbr};
  }
  return searches;
}

}  // namespace nmt
