#include "nmt/data/text_options.h"

#include <algorithm>
#include <filesystem>

#include "nmt/base/numbers.h"
#include "nmt/base/option_table.h"
#include "nmt/io/file.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/text/dictionary_file.h"
#include "nmt/text/entry_survey.h"
#include "nmt/text/word_features.h"
#include "nmt/unicode/language_names.h"

namespace nmt {
namespace {

void check_corpus(const CorpusFiles& files, std::string_view use) {
  if (files.source.size() == files.target.size()) return;
  if (files.source.empty() || files.target.empty()) throw UsageError("-{0}_src and -{0}_tgt go together", use);
  throw UsageError("-{0}_src lists {1} files, but -{0}_tgt lists {2}", use, files.source.size(), files.target.size());
}

// A subword model that lies beside an earlier vocabulary would pass for the new one's.
void save_side(const std::string& prefix, const Vocabulary& vocabulary, const Segmenter& segmenter) {
  const std::string model = prefix + ".model";
  if (!segmenter.subwords && std::filesystem::exists(prefix + ".dict") && std::filesystem::exists(model)) {
    keep_copy(model);
    std::filesystem::remove(model);
  }
  write_dictionary(prefix + ".dict", vocabulary);
  if (segmenter.subwords) write_file(model, segmenter.subwords->bytes());
}

std::string feature_dictionary(const std::string& prefix, int side, int feature) {
  return fmt::format("{}.{}_feature_{}.dict", prefix, side_name(side), feature + 1);
}

void read_feature_dictionaries(const std::string& prefix, Vocabularies& vocabularies, Log& log) {
  for (const int side : {0, 1}) {
    for (int feature = 0; feature < kMaxFeatures && std::filesystem::exists(feature_dictionary(prefix, side, feature));
         ++feature)
      vocabularies.features[side].push_back(read_dictionary(feature_dictionary(prefix, side, feature), log));
  }
  if (!vocabularies.has_features())
    throw Error("-features_vocabs_prefix: there is neither {} nor {}", feature_dictionary(prefix, 0, 0),
                feature_dictionary(prefix, 1, 0));
  log.info("-features_vocabs_prefix {} has files for {} source and {} target features", prefix,
           vocabularies.feature_count(0), vocabularies.feature_count(1));
}

// A word with labels is cut by itself, so it must bring its own space.
void check_cuts_words(const Segmenter& segmenter, std::string_view side) {
  if (!segmenter.subwords || segmenter.subwords->split("a", TextRules::latest).at(0).starts_with(kSpaceMark)) return;
  throw Error("the {} subword model does not mark the start of each word, so it cannot serve words with labels", side);
}

void declare_features(OptionTable& table, TextOptions& options) {
  table.section("Word features").fix(Restart::on_train_from);
  table
      .add_path_prefix("features_vocabs_prefix", options.features_vocabs_prefix,
                       "Take the labels from PREFIX.source_feature_1.dict, PREFIX.target_feature_1.dict and so on.")
      .per_process();
  table.add("time_shift_feature", options.time_shift_feature,
            "Predict a target word's labels one step after the word.");
}

void declare_corpus_files(OptionTable& table, TextOptions& options) {
  table.section("Data", Restart::on_continue).describes_corpus = true;
  table.add_paths("train_src", options.train.source, "Source sentences, one a line.");
  table.add_paths("train_tgt", options.train.target, "Target sentences: the translations of -train_src, line by line.");
  table.add_paths("train_tsv", options.train.tsv,
                  "Pairs with a tab between the two sides, in place of those files or after them.");
  table.add_paths("train_csv", options.train.csv,
                  "Pairs from a spreadsheet: cells between commas, semicolons or tabs, which may be quoted.");
  table.add_paths("train_tmx", options.train.tmx, "Pairs from a translation memory, in -src_lang and -tgt_lang.");
  table
      .add_path(
          "train_dir", options.train.folder,
          "Also train on each file of this folder that ends in -src_suffix, with its twin that ends in -tgt_suffix.")
      .inner_paths = [&options] { return options.train.all(); };
  const auto is_suffix = [](std::string_view text) {
    return !text.empty() && text.find('/') == std::string_view::npos;
  };
  table.add_text("src_suffix", options.train.source_suffix, "the end of a file's name", is_suffix,
                 "Marks the source files of -train_dir.");
  table.add_text("tgt_suffix", options.train.target_suffix, "the end of a file's name", is_suffix,
                 "Marks its target files.");
  table.add_paths("valid_src", options.valid.source, "Source sentences for validation.");
  table.add_paths("valid_tgt", options.valid.target, "Target sentences for validation.");
  table.add_paths("valid_tsv", options.valid.tsv, "Validation pairs with a tab between the two sides.");
  table.add_paths("valid_csv", options.valid.csv, "Validation pairs from a spreadsheet.");
  table.add_paths("valid_tmx", options.valid.tmx, "Validation pairs from a translation memory.");
  table.add_list(
      "tsv_columns", options.choice.columns, "two numbers from 1, or two names of the header",
      [](std::string_view text) { return text.find_first_not_of('0') != std::string_view::npos; },
      "The source's and the target's column in TSV and CSV files. Without it they must have just those two.");
}

// A single language is stored as a text, and only several as a list.
void declare_language(OptionTable& table, std::string name, Texts& field, std::string help) {
  Option& option =
      table.add_list(std::move(name), field, "language tags such as en or pt-BR", is_language_tag, std::move(help));
  option.parse = [parse = option.parse](std::string_view text) { return text.empty() || parse(text); };
  option.value = [&field] { return field.size() > 1 ? OptionValue(field) : OptionValue(to_text(field)); };
  option.default_value = option.value();
}

void declare_languages(OptionTable& table, TextOptions& options) {
  table.section("Languages", Restart::on_train_from);
  declare_language(table, "src_lang", options.train.source_languages,
                   "The source language, or one for each training file. It picks the text of TMX files, and the model "
                   "keeps it.");
  declare_language(table, "tgt_lang", options.train.target_languages,
                   "The target language, or one for each training file. One model then learns them all.");
  table.section("Languages", Restart::on_continue);
  declare_language(table, "valid_src_lang", options.valid.source_languages,
                   "The same for the validation files, where those are not in the order of the training files.");
  declare_language(table, "valid_tgt_lang", options.valid.target_languages, "Their target languages.");
}

void check_language_lists(const CorpusFiles& files, std::string_view prefix, std::string_view use) {
  for (const auto& [name, list] :
       {std::pair("src_lang", &files.source_languages), {"tgt_lang", &files.target_languages}}) {
    if (list->size() <= 1 || list->size() == files.parts().size()) continue;
    throw UsageError("-{}{} has {} languages ({}), but takes one for all {} files or one for each of the {}", prefix,
                     name, list->size(), to_text(*list), use, files.parts().size());
  }
}

// The tags of one language must be spelled alike, or a model would learn two.
void check_languages(const TextOptions& options) {
  if (options.train.empty()) return;
  check_language_lists(options.train, "", "training");
  check_language_lists(options.valid, "valid_", "validation");
  const Texts& targets = options.train.target_languages;
  for (const std::string& first : targets) {
    const auto twin = std::ranges::find_if(
        targets, [&](const std::string& other) { return other != first && language_match(first, other) >= 2; });
    if (twin != targets.end()) throw UsageError("-tgt_lang names one language as both {} and {}", first, *twin);
  }
  (void)options.valid_files();
}

void set_up_word_list(PairReader& pairs, Vocabularies& vocabularies, Log& log) {
  std::array<EntrySurvey, 2> surveys;
  pairs.for_each(
      [&](std::string_view source, std::string_view target, std::int64_t /*line*/) {
        surveys[0].add(source);
        surveys[1].add(target);
      },
      /*will_read_again=*/true);
  vocabularies.source_segmenter.speller = surveys[0].speller();
  vocabularies.target_segmenter.speller = surveys[1].speller();
  const auto describe = [&](int side) {
    const std::optional<Speller>& speller = vocabularies.segmenter(side).speller;
    if (!speller) return std::string("symbols between spaces");
    return speller->symbols.empty() ? "letters" : fmt::format("letters and {} tags", speller->symbols.size());
  };
  log.info("The word list's sources are read as {}, and its targets as {}", describe(0), describe(1));
}

void declare_subwords(OptionTable& table, TextOptions& options) {
  table.section("Subwords").fix(Restart::on_train_from).reset_by(Reset::by_replace);
  SubwordOptions& subwords = options.subwords;
  table
      .add("subword_vocab_size", subwords.training.vocab_size, {0, 1'000'000},
           "Train SentencePiece on the corpus, with at most this many pieces. 0 keeps words whole.")
      .reset_by(Reset::by_replace_or_merge);
  table.add_choice("subword_type", subwords.training.type, {"unigram", "bpe"}, "SentencePiece's method.");
  table.add("subword_joint", subwords.joint, "Train one model for both sides, and not one for each.");
  table.add("subword_coverage", subwords.training.coverage, {0.98, 1},
            "Fraction of the text's characters that get a piece. 0.9995 suits Chinese and Japanese.");
  table.add("subword_byte_fallback", subwords.training.byte_fallback,
            "Spell a character that has no piece by its UTF-8 bytes, so that no text is unknown. The 256 bytes come on "
            "top of -subword_vocab_size, with which the default is true.");
  const auto is_symbol = [](std::string_view text) {
    return split_words(normalise(text, TextRules::latest)).size() == 1 && std::ranges::count(kSpecialWords, text) == 0;
  };
  table.add_list("subword_symbols", subwords.training.symbols, "symbols without spaces, other than the special words",
                 is_symbol, "Tags such as <2de> that are always one piece, and always in both vocabularies.");
  table.add("subword_sample", subwords.sample, {1}, "Most pairs to train it on. A larger corpus is sampled.");
  table.add_path("src_subword_model", options.corpus.source.subword_model,
                 "An existing SentencePiece model for the source.");
  table.add_path("tgt_subword_model", options.corpus.target.subword_model,
                 "An existing SentencePiece model for the target.");
}

// The forms of a corpus add up, so one on the command line does not replace another in a configuration file.
void warn_of_joined_corpora(const std::string& use, OptionTable& table) {
  const Option* typed = nullptr;
  const Option* configured = nullptr;
  for (const char* form : {"_src", "_tsv", "_csv", "_tmx"}) {
    const Option& option = table.find(use + form);
    if (option.texts().empty()) continue;
    (option.origin.source == Source::command_line ? typed : configured) = &option;
  }
  if (typed == nullptr || configured == nullptr) return;
  const bool has_twin = configured->name.ends_with("_src");
  table.warn(fmt::format("Both -{} {} and -{} {} (from {}) are read. To use only the first, add: -{}={}", typed->name,
                         to_text(typed->value()), configured->name, to_text(configured->value()),
                         configured->origin.text(), configured->name, has_twin ? " -" + use + "_tgt=" : ""));
}

void check_choice(const TextOptions& options, const OptionTable& table) {
  const auto any = [&](auto CorpusFiles::* form) {
    return !(options.train.*form).empty() || !(options.valid.*form).empty();
  };
  const Columns& columns = options.choice.columns;
  table.needs({"tsv_columns"}, any(&CorpusFiles::tsv) || any(&CorpusFiles::csv), "-train_tsv or -train_csv");
  if (!columns.empty() && (columns.size() != 2 || columns[0] == columns[1]))
    throw UsageError("-tsv_columns takes two different columns, the source's and the target's, not '{}'",
                     to_text(columns));
  if (any(&CorpusFiles::tmx) && (options.train.source_languages.empty() || options.train.target_languages.empty()))
    throw UsageError("a TMX file needs -src_lang and -tgt_lang, such as en and de");
}

}  // namespace

std::vector<std::string> TextOptions::text_files() const {
  std::vector<std::string> paths = train.all();
  for (const std::string& path : valid.all()) paths.push_back(path);
  paths.insert(paths.end(),
               {corpus.source.vocab, corpus.target.vocab, corpus.source.subword_model, corpus.target.subword_model});
  return paths;
}

CorpusFiles TextOptions::valid_files() const {
  CorpusFiles files = valid;
  if (files.empty()) return files;
  std::vector<Languages> pairs = train.languages();
  if (pairs.size() != files.parts().size()) pairs = distinct_pairs(pairs);
  const auto fill = [&](Texts& list, std::string Languages::* side, std::string_view flag) {
    if (!list.empty() || pairs.empty()) return;
    for (const Languages& pair : pairs) list.push_back(pair.*side);
    if (list.size() == files.parts().size() || std::ranges::count(list, list[0]) == std::ssize(list)) return;
    throw UsageError("there are {} pairs of languages but {} validation files. Name each file's language with -{}",
                     pairs.size(), files.parts().size(), flag);
  };
  fill(files.source_languages, &Languages::source, "valid_src_lang");
  fill(files.target_languages, &Languages::target, "valid_tgt_lang");
  return files;
}

void declare(OptionTable& table, TextOptions& options) {
  using enum Restart;
  declare_corpus_files(table, options);
  declare_languages(table, options);
  table.section("Vocabularies").fix(on_train_from).reset_by(Reset::by_replace_or_merge);
  const auto declare_side = [&](const std::string& prefix, const std::string& side, SideOptions& fields) {
    table
        .add(prefix + "_vocab_size", fields.vocab_size, {0},
             fmt::format("Keep the most frequent {} words, and the 4 special ones. 0 keeps all. Further numbers are "
                         "for the features' labels.",
                         side))
        .never_empty();
    table
        .add(prefix + "_words_min_frequency", fields.min_frequency, {0},
             fmt::format(
                 "Keep the {} words that occur this often. Unless 0, it overrides the same entry of -{}_vocab_size.",
                 side, prefix))
        .never_empty();
    table.add_path(prefix + "_vocab", fields.vocab,
                   fmt::format("Take the {} vocabulary from this .dict file or list of words.", side));
  };
  declare_side("src", "source", options.corpus.source);
  declare_side("tgt", "target", options.corpus.target);
  table
      .add("word_list", options.word_list,
           "The pairs are words and not sentences, as in pronunciation, transliteration and inflection. Each side is "
           "read as letters, unless it has spaces between its symbols. A preset recognises such a list.")
      .reset_by(Reset::by_replace);
  table.add("text_rules", options.text_rules, {0, static_cast<int>(TextRules::latest)},
            "The version of the text rules, where 0 is the latest. Version 2 reads labels and placeholders as plain "
            "text.");
  table.section("Lengths", on_continue);
  table.add("src_seq_length", options.corpus.source.seq_length, {1, kMaxSentenceTokens},
            "Drop training pairs with more source tokens. With subwords, the default is 200.");
  table.add("tgt_seq_length", options.corpus.target.seq_length, {1, kMaxSentenceTokens},
            "Drop training pairs with more target tokens. With subwords, the default is 200.");
  declare_features(table, options);
  declare_subwords(table, options);
  table.unsupported(
      "shuffle keep_frequency data_type gsample gsample_dist "
      "check_plength train valid vocab vocab_size words_min_frequency seq_length suffix");
}

void choose_for_subwords(const TextOptions& options, bool has_subwords, OptionTable& table) {
  const Origin origin{Source::preset, "the default with subwords"};
  const bool trains = options.subwords.training.vocab_size > 0;
  if (trains) table.give("subword_byte_fallback", {"true"}, origin);
  for (const int side : {0, 1}) {
    if (trains || has_subwords || !options.corpus.side(side).subword_model.empty())
      table.give(side == 0 ? "src_seq_length" : "tgt_seq_length", {std::to_string(kMaxSubwordTokens)}, origin);
  }
}

void check_corpus_files(const TextOptions& options, const OptionTable& table) {
  check_corpus(options.train, "train");
  check_corpus(options.valid, "valid");
  check_choice(options, table);
  check_languages(options);
  table.needs({"valid_src_lang", "valid_tgt_lang"}, !options.valid.empty(), "validation files");
  table.needs({"src_suffix", "tgt_suffix"}, !options.train.folder.empty(), "-train_dir");
  if (options.train.source_suffix == options.train.target_suffix)
    throw UsageError("-src_suffix and -tgt_suffix must differ");
}

void check_text_options(const TextOptions& options, OptionTable& table) {
  check_corpus_files(options, table);
  warn_of_joined_corpora("train", table);
  warn_of_joined_corpora("valid", table);
  const SideOptions& source = options.corpus.source;
  const SideOptions& target = options.corpus.target;
  table.needs({"subword_type", "subword_joint", "subword_coverage", "subword_byte_fallback", "subword_symbols",
               "subword_sample"},
              options.subwords.training.vocab_size > 0, "-subword_vocab_size");
  table.needs({"subword_vocab_size"}, source.subword_model.empty() || target.subword_model.empty(),
              "a side that -src_subword_model and -tgt_subword_model leave open");
  table.needs({"subword_vocab_size", "src_subword_model", "tgt_subword_model"}, !options.word_list,
              "sentences, and not -word_list");
  table.needs({"features_vocabs_prefix", "time_shift_feature"}, options.rules() >= TextRules::v3, "-text_rules 3");
  const auto prunes = [](const SideOptions& side) { return side.vocab.empty() || side.prunes_labels(); };
  table.needs({"features_vocabs_prefix"}, !source.prunes_labels() && !target.prunes_labels(),
              "sizes and frequencies for the words alone");
  table.needs({"src_vocab_size", "src_words_min_frequency"}, prunes(source),
              "a vocabulary made from the text, and not -src_vocab");
  table.needs({"tgt_vocab_size", "tgt_words_min_frequency"}, prunes(target),
              "a vocabulary made from the text, and not -tgt_vocab");
}

EncodingPlan prepare_vocabularies(const TextOptions& options, std::uint64_t seed, PairReader& pairs,
                                  Vocabularies& vocabularies, Log& log, int threads) {
  const CorpusOptions& sides = options.corpus;
  vocabularies.rules = options.rules();
  vocabularies.shifts_labels = options.time_shift_feature;
  const EncodingPlan plan{
      .makes_source_vocabulary = sides.source.vocab.empty(),
      .makes_target_vocabulary = sides.target.vocab.empty(),
      .checks_word_lists = true,
      .makes_features = vocabularies.rules >= TextRules::v3 && options.features_vocabs_prefix.empty(),
      .threads = threads};
  if (!options.features_vocabs_prefix.empty())
    read_feature_dictionaries(options.features_vocabs_prefix, vocabularies, log);
  if (!plan.makes_source_vocabulary) vocabularies.source = read_dictionary(sides.source.vocab, log);
  if (!plan.makes_target_vocabulary) vocabularies.target = read_dictionary(sides.target.vocab, log);
  set_up_subwords(options.subwords, sides, seed, threads, pairs, vocabularies, log);
  vocabularies.is_word_list = options.word_list;
  if (options.word_list) set_up_word_list(pairs, vocabularies, log);
  return plan;
}

void check_feature_list(std::string_view flag, const std::vector<int>& list, const Vocabularies& vocabularies,
                        int side) {
  if (std::ssize(list) <= 1 + vocabularies.feature_count(side)) return;
  throw UsageError("-{} has {} numbers, but takes one for the words and one for each of that side's {} features", flag,
                   list.size(), vocabularies.feature_count(side));
}

void check_features(const TextOptions& options, const Vocabularies& vocabularies, Log& log) {
  for (const int side : {0, 1}) {
    const std::string prefix = side == 0 ? "src" : "tgt";
    check_feature_list(prefix + "_vocab_size", options.corpus.side(side).vocab_size, vocabularies, side);
    check_feature_list(prefix + "_words_min_frequency", options.corpus.side(side).min_frequency, vocabularies, side);
    if (vocabularies.feature_count(side) > 0) check_cuts_words(vocabularies.segmenter(side), side_name(side));
  }
  if (vocabularies.is_word_list && vocabularies.has_features())
    throw UsageError("-word_list takes words without labels. Write tags as words of their own, such as: walk V;PST");
  if (!options.time_shift_feature && vocabularies.feature_count(1) == 0)
    log.warning("-time_shift_feature false has no effect without labels on the target words");
}

void report_vocabularies(const Vocabularies& vocabularies, Log& log) {
  log.info("Vocabularies: source {}, target {}", with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));
  for (const int side : {0, 1}) {
    for (int feature = 0; feature < vocabularies.feature_count(side); ++feature)
      log.info("Vocabulary of {}: {}", feature_name(side, feature),
               with_commas(vocabularies.features[side][feature].size()));
  }
}

std::vector<Output> vocabulary_outputs() {
  return {{".src.dict"}, {".tgt.dict"}, {".src.model", "src_subword_model"}, {".tgt.model", "tgt_subword_model"}};
}

void save_vocabularies(const std::string& prefix, const Vocabularies& vocabularies, const Texts& inputs) {
  save_side(prefix + ".src", vocabularies.source, vocabularies.source_segmenter);
  save_side(prefix + ".tgt", vocabularies.target, vocabularies.target_segmenter);
  for (const int side : {0, 1}) {
    int feature = 0;
    for (const Vocabulary& labels : vocabularies.features[side]) {
      const std::string path = feature_dictionary(prefix, side, feature++);
      if (std::ranges::any_of(inputs, std::bind_front(same_file, path)))
        throw UsageError("the labels of a feature would overwrite the input {}", path);
      write_dictionary(path, labels);
    }
  }
}

}  // namespace nmt
