#include "nmt/train/vocabulary_update.h"

#include <algorithm>

#include <set>
#include "nmt/base/numbers.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Vocabularies have their most frequent words first. Bytes are left out, since training may never have met one.
std::vector<float> mean_of_rare_rows(const Checkpoint& checkpoint, const std::string& tensor, int side, int width) {
  constexpr int kRareShare = 10;
  const std::vector<std::string>& words = checkpoint.vocabularies().words(side).words();
  const std::optional<Subwords>& subwords = checkpoint.vocabularies().segmenter(side).subwords;
  std::vector<std::int64_t> ids;
  for (int id = 0; id < std::ssize(words); ++id) {
    if (!subwords || !subwords->is_byte(words[id])) ids.push_back(id);
  }
  const int rare = kernels::divide_up(static_cast<int>(ids.size()), kRareShare);
  std::vector<float> row(width);
  std::vector<double> sums(width);
  for (const std::int64_t id : std::span(ids).last(rare)) {
    checkpoint.read(tensor, id * width, row);
    for (int i = 0; i < width; ++i) sums[i] += row[i];
  }
  for (int i = 0; i < width; ++i) row[i] = static_cast<float>(sums[i] / rare);
  return row;
}

void load_rows(const Checkpoint& checkpoint, const std::string& tensor, const Parameter& parameter, int side,
               const Model& model) {
  const Vocabulary& old = checkpoint.vocabularies().words(side);
  const Vocabulary& now = model.vocabularies().words(side);
  const int width = parameter.is_vector() ? 1 : parameter.cols();
  const std::vector<float> rare = mean_of_rare_rows(checkpoint, tensor, side, width);
  WordId id = parameter.first_word();
  for_each_slice(parameter.value(), [&](Matrix slice, int /*first_row*/) {
    std::vector<float> values(slice.size());
    for (std::span<float> rest = values; !rest.empty(); rest = rest.subspan(width), ++id) {
      const std::string& word = now.words()[id];
      if (id < kSpecialCount || old.has(word)) {
        checkpoint.read(tensor, std::int64_t{id < kSpecialCount ? id : old.id(word)} * width, rest.first(width));
      } else {
        std::ranges::copy(rare, rest.begin());
      }
    }
    model.backend().upload(values.data(), slice);
  });
  parameter.weight.values_changed();
}

void report_side(std::string_view side, const Vocabulary& old, const Vocabulary& now, bool is_fixed, Log& log) {
  const auto kept = std::ranges::count_if(now.words(), [&](const std::string& word) { return old.has(word); });
  const auto added = now.size() - kSpecialCount - kept;
  log.info("The {} vocabulary keeps {} of its {} tokens, and gains {}", side, with_commas(kept),
           with_commas(old.size() - kSpecialCount), with_commas(added));
  if (is_fixed && added > 0)
    log.warning("The {} word vectors are fixed, so the new ones stay alike. Add -fix_word_vecs_{} false", side,
                side == "source" ? "enc" : "dec");
}

EncodingPlan prepare_replaced(const TextOptions& options, std::uint64_t seed, const Vocabularies& old,
                              PairReader& pairs, Vocabularies& vocabularies, Log& log) {
  if (options.subwords.training.vocab_size == 0)
    vocabularies = {.source_segmenter = old.source_segmenter, .target_segmenter = old.target_segmenter};
  return prepare_vocabularies(options, seed, pairs, vocabularies, log);
}

EncodingPlan prepare_merged(const TextOptions& options, std::uint64_t seed, const Vocabularies& old, PairReader& pairs,
                            Vocabularies& vocabularies, Log& log) {
  // A subword model of the new corpus lends the old one the pieces that it lacks.
  const std::optional<Subwords>& source = old.source_segmenter.subwords;
  const std::optional<Subwords>& target = old.target_segmenter.subwords;
  TextOptions lending = options;
  lending.corpus.source.subword_model = lending.corpus.target.subword_model = "";
  lending.subwords.joint = source == target;
  if (int& size = lending.subwords.training.vocab_size; size == 0)
    size = std::max(source ? source->size() : 0, target ? target->size() : 0);
  Vocabularies lent;
  const EncodingPlan plan = prepare_vocabularies(lending, seed, pairs, lent, log);

  vocabularies = with_words_of(old, lent);
  vocabularies.rules = lent.rules;
  for (const auto side : {&Vocabularies::source_segmenter, &Vocabularies::target_segmenter}) {
    std::optional<Subwords>& own = (vocabularies.*side).subwords;
    const std::optional<Subwords>& other = (lent.*side).subwords;
    if (own && other) own = own->with_pieces_of(*other);
  }
  return plan;
}

// Subwords gain only the characters that they lack, so any other text keeps its ids. Whole words gain the new ones.
EncodingPlan prepare_extended(const TextOptions& options, std::uint64_t /*seed*/, const Vocabularies& old,
                              PairReader& pairs, Vocabularies& vocabularies, Log& /*log*/) {
  vocabularies = old;
  vocabularies.rules = options.rules();
  std::array<std::set<std::string, std::less<>>, 2> characters;
  pairs.for_each(
      [&](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        for (const int side : {0, 1}) {
          for_each_character(text_to_learn(side == 0 ? source : target, options.rules()),
                             [&](std::string_view bytes, int code) {
                               if (code != ' ' && !characters.at(side).contains(bytes))
                                 characters.at(side).emplace(bytes);
                             });
        }
      },
      /*will_read_again=*/true);
  for (const int side : {0, 1}) {
    std::optional<Subwords>& subwords =
        (side == 0 ? vocabularies.source_segmenter : vocabularies.target_segmenter).subwords;
    if (!subwords) continue;
    Vocabulary& words = side == 0 ? vocabularies.source : vocabularies.target;
    // An outside model may have rules that turn a character into others.
    const auto is_spelled = [&](const std::string& character) {
      return std::ranges::all_of(subwords->split(character, options.rules()), [&](const std::string& piece) {
        return subwords->is_piece(piece) && !subwords->is_byte(piece);
      });
    };
    std::vector<std::string> added;
    std::ranges::remove_copy_if(characters.at(side), std::back_inserter(added), is_spelled);
    subwords = subwords->with_pieces(added);
    for (const std::string& character : characters.at(side)) {
      if (subwords->is_piece(character)) words.add(character);
    }
  }
  return {.makes_source_vocabulary = !old.source_segmenter.subwords,
          .makes_target_vocabulary = !old.target_segmenter.subwords};
}

}  // namespace

// The sizes of the features' vectors follow from their vocabularies, so those stay as they are.
EncodingPlan prepare_updated_vocabularies(const TrainOptions& options, const Vocabularies& old, PairReader& pairs,
                                          Vocabularies& vocabularies, Log& log) {
  if (old.has_features() && options.rules() < TextRules::v3)
    throw UsageError("a model with word features needs -text_rules 3");
  if (old.has_features() && (options.corpus.source.prunes_labels() || options.corpus.target.prunes_labels()))
    log.warning("-update_vocab leaves the features' vocabularies as they are, so the limits on labels have no effect");
  TextOptions text = static_cast<const TextOptions&>(options);
  text.features_vocabs_prefix = "";
  const auto prepare = options.update_vocab == VocabularyUpdate::replace ? prepare_replaced
                       : options.update_vocab == VocabularyUpdate::merge ? prepare_merged
                                                                         : prepare_extended;
  EncodingPlan plan = prepare(text, options.seed, old, pairs, vocabularies, log);
  plan.makes_features = false;
  vocabularies.features = old.features;
  vocabularies.shifts_labels = old.shifts_labels;
  return plan;
}

void load_with_new_vocabularies(const Checkpoint& checkpoint, int member, Model& model, Log& log) {
  const Vocabularies& old = checkpoint.vocabularies();
  const Vocabularies& now = model.vocabularies();
  const ModelParameters& parameters = model.parameters();
  for (const Parameter& parameter : parameters.all) {
    const std::string tensor = member_tensor(member, parameter.name);
    const auto* const address = &parameter;
    if (address == parameters.encoder.input.words) {
      load_rows(checkpoint, tensor, parameter, 0, model);
    } else if (std::ranges::count(parameters.by_target_word(), address) > 0) {
      load_rows(checkpoint, tensor, parameter, 1, model);
    } else {
      checkpoint.load(StoredMatrix::like(parameter, tensor, parameter.value()), model.backend());
    }
  }
  report_side("source", old.source, now.source, model.options().fix_word_vecs_enc, log);
  report_side("target", old.target, now.target, model.options().fix_word_vecs_dec, log);
}

}  // namespace nmt
