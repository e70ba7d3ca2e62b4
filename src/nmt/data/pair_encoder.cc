#include "nmt/data/pair_encoder.h"

#include <deque>
#include <future>

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/numbers.h"
#include "nmt/text/tokenizer.h"
#include "nmt/text/word_features.h"

namespace nmt {
namespace {

struct PairCounts {
  std::int64_t kept = 0;
  std::int64_t empty = 0;
  std::int64_t too_long = 0;
  std::int64_t malformed = 0;  // These have a stray sign of a label or a placeholder.
};

void report(const CorpusFiles& files, const CorpusOptions& options, const PairCounts& counts, Log& log) {
  const std::int64_t dropped = counts.empty + counts.too_long + counts.malformed;
  std::string text = fmt::format("{}: read {}, kept {} pairs", files.name(), with_commas(counts.kept + dropped),
                                 with_commas(counts.kept));
  if (dropped > 0) {
    const std::string limits =
        options.source.seq_length == kMaxSentenceTokens && options.target.seq_length == kMaxSentenceTokens
            ? fmt::format("the limit of {} tokens", with_commas(kMaxSentenceTokens))
            : fmt::format("-src_seq_length {} or -tgt_seq_length {}", options.source.seq_length,
                          options.target.seq_length);
    text += fmt::format(" ({} with an empty side, {} too long for {})", with_commas(counts.empty),
                        with_commas(counts.too_long), limits);
  }
  if (counts.kept == 0) throw Error("{}. No pair is left to use", text);
  if (dropped * 20 > counts.kept + dropped) {
    log.warning("{}. More than 5% were dropped", text);
  } else {
    log.info("{}", text);
  }
}

// Holds consecutive pairs as they are written, each source before its target.
struct TextChunk {
  std::string text;
  std::vector<std::size_t> starts{0};
  std::int64_t first_line = 0;

  void add(std::string_view sentence) { starts.push_back(text.append(sentence).size()); }
  [[nodiscard]] int pairs() const { return static_cast<int>(starts.size() / 2); }
  [[nodiscard]] std::string_view sentence(int pair, int side) const {
    const std::size_t start = starts[2 * pair + side];
    return std::string_view(text).substr(start, starts[2 * pair + side + 1] - start);
  }
};

// One side of a chunk has vocabularies of its own, so that threads share nothing.
struct ChunkSide {
  explicit ChunkSide(int features) : label_vocabularies(features), labels(features) {}

  void add(const Tokenizer& sentence) {
    for (const std::string_view token : sentence.tokens()) words.push_back(vocabulary.add(token));
    ends.push_back(std::ssize(words));
    for (std::size_t i = 0; i < sentence.labels().size(); ++i)
      labels[i % labels.size()].push_back(label_vocabularies[i % labels.size()].add(sentence.labels()[i]));
  }

  Vocabulary vocabulary;
  std::vector<WordId> words;
  std::vector<std::int64_t> ends;
  std::vector<Vocabulary> label_vocabularies;
  std::vector<std::vector<WordId>> labels;  // [features][tokens]
};

struct EncodedChunk {
  std::array<ChunkSide, 2> sides;
  std::vector<std::int64_t> lines;
  std::vector<std::string> references;
  PairCounts counts;
};

EncodedChunk encode_chunk(const TextChunk& chunk, const CorpusOptions& options, const Vocabularies& vocabularies,
                          EncodingPlan plan) {
  // Pieces are cut to fit a vocabulary only once that is final.
  const bool cuts = vocabularies.rules >= TextRules::v2;
  Tokenizer source(vocabularies, 0, cuts && !plan.makes_source_vocabulary);
  Tokenizer target(vocabularies, 1, cuts && !plan.makes_target_vocabulary);
  EncodedChunk result{{ChunkSide(vocabularies.feature_count(0)), ChunkSide(vocabularies.feature_count(1))}};
  for (int pair = 0; pair < chunk.pairs(); ++pair) {
    source.read(chunk.sentence(pair, 0));
    target.read(chunk.sentence(pair, 1));
    if (source.tokens().empty() || target.tokens().empty()) {
      ++result.counts.empty;
    } else if (std::ssize(source.tokens()) > options.source.seq_length ||
               std::ssize(target.tokens()) > options.target.seq_length) {
      ++result.counts.too_long;
    } else {
      result.sides[0].add(source);
      result.sides[1].add(target);
      result.lines.push_back(chunk.first_line + pair);
      if (plan.keeps_references) {
        result.references.push_back(
            bare_words(chunk.sentence(pair, 1), vocabularies.feature_count(1) > 0, vocabularies.rules));
      }
    }
  }
  return result;
}

// One pass over a corpus.
class EncodingPass {
 public:
  EncodingPass(PairReader& pairs, const CorpusOptions& options, EncodingPlan plan, Vocabularies& vocabularies)
      : pairs_(pairs),
        options_(options),
        plan_(plan),
        vocabularies_(vocabularies),
        sides_{SideCounter(vocabularies.source, plan.makes_source_vocabulary),
               SideCounter(vocabularies.target, plan.makes_target_vocabulary)},
        counts_features_(plan.makes_features) {
    if (!counts_features_) make_label_counters();
  }

  EncodingResult run(const std::function<void(const EncodedPairs&)>& sink, bool will_read_again, Log& log) {
    read(sink, will_read_again);
    report_malformed(log);
    report(pairs_.files(), options_, counts_, log);
    EncodingResult result{{sides_[0].finish(options_.source.limits(0), vocabularies_.source_segmenter),
                           sides_[1].finish(options_.target.limits(0), vocabularies_.target_segmenter)},
                          {sides_[0].survey().unknown(), sides_[1].survey().unknown()}};
    for (const int side : {0, 1}) {
      const std::string_view name = side_name(side);
      result.unknown[side].report(pairs_.files().name(), name, log);
      result.new_labels[side] = finish_labels(side, log);
      if (vocabularies_.segmenter(side).cuts_words() || !sides_[side].survey().lacks_spaces()) continue;
      log.warning(
          "{}: the {} text has no spaces between its words, so each phrase is one token. Add -subword_vocab_size",
          pairs_.files().name(), name);
    }
    return result;
  }

 private:
  void read(const std::function<void(const EncodedPairs&)>& sink, bool will_read_again) {
    constexpr std::size_t kChunkBytes = 500'000;
    constexpr int kChunkPairs = 2'500;
    std::deque<std::future<EncodedChunk>> under_way;
    const auto join_oldest = [&] {
      EncodedChunk chunk = under_way.front().get();
      under_way.pop_front();
      sink(join(std::move(chunk)));
    };
    TextChunk text;
    const auto hand_out = [&] {
      under_way.push_back(std::async(plan_.threads > 1 ? std::launch::async : std::launch::deferred, encode_chunk,
                                     std::exchange(text, {}), std::cref(options_), std::cref(vocabularies_), plan_));
      if (std::ssize(under_way) > plan_.threads) join_oldest();
    };
    pairs_.for_each(
        [&](std::string_view source, std::string_view target, std::int64_t line) {
          if (counts_features_ && !count_features_of(source, target)) {
            ++counts_.empty;
            return;
          }
          // An empty pair keeps the later ones at their lines.
          if (!is_well_formed(source, 0) || !is_well_formed(target, 1)) source = target = "";
          if (text.pairs() == 0) text.first_line = line;
          text.add(source);
          text.add(target);
          if (text.pairs() == kChunkPairs || text.text.size() > kChunkBytes) hand_out();
        },
        will_read_again);
    hand_out();
    while (!under_way.empty()) join_oldest();
  }

  void make_label_counters() {
    for (const int side : {0, 1}) {
      for (Vocabulary& labels : vocabularies_.features[side]) labels_[side].emplace_back(labels, plan_.makes_features);
    }
  }

  // Returns false for a pair with an empty side, which cannot tell.
  bool count_features_of(std::string_view source, std::string_view target) {
    const std::array counts{count_features(source), count_features(target)};
    if (!counts[0] || !counts[1]) return false;
    for (const int side : {0, 1}) {
      const int count = counts[side].value_or(0);
      if (count > kMaxFeatures) throw Error("{}: past the limit of {} labels", pairs_.place(side), kMaxFeatures);
      vocabularies_.features[side].resize(count);
    }
    make_label_counters();
    counts_features_ = false;
    return true;
  }

  bool is_well_formed(std::string_view sentence, int side) try {
    check_sentence(sentence, vocabularies_.feature_count(side), vocabularies_.rules);
    return true;
  } catch (const Error& error) {
    if (counts_.malformed++ == 0) first_fault_ = fmt::format("{}: {}", pairs_.place(side), error.what());
    return false;
  }

  // A few such pairs are strays. Many mean that the corpus is not what its first line made it seem.
  void report_malformed(Log& log) {
    if (counts_.malformed == 0) return;
    const std::int64_t all = counts_.kept + counts_.empty + counts_.too_long;
    counts_.empty -= counts_.malformed;
    const std::string text =
        fmt::format("{} ({} of {} pairs)", first_fault_, with_commas(counts_.malformed), with_commas(all));
    if (100 * counts_.malformed <= all) return log.warning("{}. Those pairs are dropped", text);
    throw Error("{}{}", text,
                plan_.checks_word_lists && !vocabularies_.has_features()
                    ? ". If such signs are plain text, add -text_rules 2"
                    : "");
  }

  EncodedPairs join(EncodedChunk chunk) {
    constexpr std::int64_t kMaxPairs = 2'000'000'000;
    EncodedPairs pairs{.lines = std::move(chunk.lines), .references = std::move(chunk.references)};
    for (const int side : {0, 1}) join_side(side, chunk.sides[side], pairs);
    counts_ = {counts_.kept + std::ssize(pairs.lines), counts_.empty + chunk.counts.empty,
               counts_.too_long + chunk.counts.too_long, counts_.malformed};
    if (counts_.kept > kMaxPairs)
      throw Error("{}: past the limit of {} pairs", pairs_.files().name(), with_commas(kMaxPairs));
    return pairs;
  }

  void join_side(int side, ChunkSide& own, EncodedPairs& pairs) {
    sides_[side].join(own.vocabulary, own.words);
    for (std::int64_t& end : own.ends) end += tokens_[side];
    tokens_[side] += std::ssize(own.words);
    const std::size_t features = own.labels.size();
    pairs.labels[side].resize(own.words.size() * features);
    for (std::size_t feature = 0; feature < features; ++feature) {
      labels_[side][feature].join(own.label_vocabularies[feature], own.labels[feature]);
      for (std::size_t token = 0; token < own.words.size(); ++token)
        pairs.labels[side][token * features + feature] = own.labels[feature][token];
    }
    pairs.words[side] = std::move(own.words);
    pairs.ends[side] = std::move(own.ends);
  }

  std::vector<std::vector<WordId>> finish_labels(int side, Log& log) {
    std::vector<std::vector<WordId>> new_ids;
    for (SideCounter& feature : labels_[side]) {
      new_ids.push_back(feature.finish(options_.side(side).limits(new_ids.size() + 1), {}));
      if (const UnknownTokens unknown = feature.survey().unknown(); unknown.unknown > 0)
        unknown.report(pairs_.files().name(), feature_name(side, new_ids.size() - 1), log);
    }
    return new_ids;
  }

  PairReader& pairs_;
  const CorpusOptions& options_;
  EncodingPlan plan_;
  Vocabularies& vocabularies_;
  std::array<SideCounter, 2> sides_;
  std::array<std::vector<SideCounter>, 2> labels_;
  std::array<std::int64_t, 2> tokens_{};
  bool counts_features_;  // No pair with words on both sides has come yet.
  PairCounts counts_;
  std::string first_fault_;
};

}  // namespace

EncodingResult encode_pairs(PairReader& pairs, const CorpusOptions& options, EncodingPlan plan,
                            Vocabularies& vocabularies, Log& log,
                            const std::function<void(const EncodedPairs&)>& sink) {
  const auto drops_pieces = [](bool makes, const SideOptions& side, const Segmenter& segmenter) {
    return makes && segmenter.subwords && side.limits(0).may_drop_pieces(*segmenter.subwords);
  };
  // A piece that is dropped has to be cut into others, which changes lengths. So then the vocabularies take a pass of
  // their own.
  if (drops_pieces(plan.makes_source_vocabulary, options.source, vocabularies.source_segmenter) ||
      drops_pieces(plan.makes_target_vocabulary, options.target, vocabularies.target_segmenter)) {
    NullSink nowhere;
    Log quiet(nowhere);
    (void)EncodingPass(pairs, options, plan, vocabularies)
        .run([](const EncodedPairs&) {}, /*will_read_again=*/true, quiet);
    plan.makes_source_vocabulary = plan.makes_target_vocabulary = plan.makes_features = false;
  }
  EncodingResult result = EncodingPass(pairs, options, plan, vocabularies).run(sink, /*will_read_again=*/false, log);
  for (const int side : {0, 1}) {
    const std::string& list = options.side(side).vocab;
    if (plan.checks_word_lists && !list.empty() && result.unknown[side].unknown == result.unknown[side].tokens) {
      throw Error("{} has none of the words of {}. A vocabulary is a .dict file, or has one word on each line", list,
                  pairs.files().name());
    }
  }
  return result;
}

}  // namespace nmt
