#include "nmt/programs/export/inspection.h"

#include <fmt/ranges.h>

#include <utility>

#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/base/option_table.h"
#include "nmt/io/file.h"
#include "nmt/io/output_stream.h"
#include "nmt/translate/tuned_search.h"

namespace nmt {
namespace {

// Returns the flags that make this model from the default one.
std::string model_flags(const ModelOptions& model) {
  ModelOptions options;
  OptionTable table;
  declare(table, options);
  options = model;
  std::string flags;
  for (const Option& option : table.options()) {
    if (option.value() != option.default_value) flags += fmt::format(" -{} {}", option.name, to_text(option.value()));
  }
  return flags.empty() ? " the default one" : flags;
}

std::string describe_side(const Checkpoint& checkpoint, int side) {
  const Vocabularies& vocabularies = checkpoint.vocabularies();
  std::string text = with_commas(vocabularies.words(side).size());
  const Segmenter& segmenter = vocabularies.segmenter(side);
  text += segmenter.subwords          ? " subwords"
          : segmenter.speller         ? " letters"
          : vocabularies.is_word_list ? " symbols"
                                      : " words";
  Texts tags;
  for (const Languages& pair : checkpoint.languages()) {
    const std::string& tag = side == 0 ? pair.source : pair.target;
    if (!tag.empty() && std::ranges::count(tags, tag) == 0) tags.push_back(tag);
  }
  if (!tags.empty()) text += fmt::format(" of {}", fmt::join(tags, ", "));
  for (const Vocabulary& labels : vocabularies.features.at(side))
    text += fmt::format(", a feature of {} labels", with_commas(labels.size()));
  return text;
}

std::string describe_run(const Checkpoint& checkpoint) {
  const nlohmann::json& state = checkpoint.training();
  if (!state.is_object()) return "none, so it translates and starts a new run, but cannot be continued";
  const auto field = [&](const char* key) { return dump_json(state.value(key, nlohmann::json())); };
  return fmt::format("{} updates, of which {} in epoch {}, with -optim {}", field("step"), field("iteration"),
                     field("epoch"), to_text(stored_texts(checkpoint.options().value("optim", nlohmann::json("sgd")))));
}

std::string describe_search(const Checkpoint& checkpoint) {
  std::string text;
  for (const auto& [language, search] : read_tuned_searches(checkpoint))
    text += fmt::format("Search{}: {}\n", language.empty() ? "" : " for " + language, search.flags());
  return text;
}

void write_table(const Checkpoint& checkpoint, const Parameter& table, const Vocabulary& vocabulary,
                 const std::string& path) {
  constexpr std::size_t kBufferBytes = std::size_t{1} << 20U;
  AtomicFile output(path);
  OutputStream stream(output.file());
  std::string text;
  std::vector<float> row(table.cols());
  for (WordId id = 0; id < vocabulary.size(); ++id) {
    checkpoint.read(table.name, std::int64_t{id} * table.cols(), row);
    text += fmt::format("{} {:.6f}\n", vocabulary.words()[id], fmt::join(row, " "));
    if (text.size() > kBufferBytes) stream.write(std::exchange(text, {}));
  }
  stream.write(text);
  stream.finish();
  output.commit();
}

}  // namespace

std::string describe_checkpoint(const Checkpoint& checkpoint) {
  const ModelParameters parameters(checkpoint.model_options(), checkpoint.vocabularies());
  std::string text = fmt::format(
      "File: {}\nModel:{}\nSource: {}\nTarget: {}\nText rules: version {}\nShortlist: {}\nTraining state: {}\n"
      "{}Parameters: {}{}{}\n",
      checkpoint.path(), model_flags(checkpoint.model_options()), describe_side(checkpoint, 0),
      describe_side(checkpoint, 1), static_cast<int>(checkpoint.vocabularies().rules),
      checkpoint.read_shortlist() ? "yes" : "no", describe_run(checkpoint), describe_search(checkpoint),
      with_commas(parameters.all.count()),
      checkpoint.members() > 1 ? fmt::format(" in each of an ensemble's {} members", checkpoint.members()) : "",
      checkpoint.is_int8() ? ", in int8" : "");
  for (const Parameter& parameter : parameters.all)
    text += fmt::format("  {} [{}]\n", parameter.name, fmt::join(parameter.shape, ", "));
  return text;
}

void write_embeddings(const Checkpoint& checkpoint, const std::string& folder) {
  const ModelParameters parameters(checkpoint.model_options(), checkpoint.vocabularies());
  write_table(checkpoint, *parameters.encoder.input.words, checkpoint.vocabularies().source,
              folder + "/src_embeddings.txt");
  write_table(checkpoint, *parameters.decoder.input.words, checkpoint.vocabularies().target,
              folder + "/tgt_embeddings.txt");
}

}  // namespace nmt
