#include "nmt/data/pair_encoder.h"

#include <deque>
#include <future>

#include "nmt/base/errors.h"
#include "nmt/base/log_sinks.h"
#include "nmt/base/numbers.h"

namespace nmt {
namespace {

struct PairCounts {
  std::int64_t kept = 0;
  std::int64_t empty = 0;
  std::int64_t too_long = 0;
};

void report(const CorpusFiles& files, const CorpusOptions& options, const PairCounts& counts, Log& log) {
  const std::int64_t dropped = counts.empty + counts.too_long;
  std::string text = fmt::format("{}: read {}, kept {} pairs", files.name(), with_commas(counts.kept + dropped),
                                 with_commas(counts.kept));
  if (dropped > 0) {
    text += fmt::format(" ({} with an empty side, {} too long for -src_seq_length {} or -tgt_seq_length {})",
                        with_commas(counts.empty), with_commas(counts.too_long), options.source.seq_length,
                        options.target.seq_length);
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

// A chunk has ids and sentence ends of its own, so that threads share nothing.
struct EncodedChunk {
  EncodedPairs pairs;
  std::array<Vocabulary, 2> vocabularies;
  PairCounts counts;
};

// Turns one side's sentences into tokens. The tokens are valid until the next sentence.
class SideTokenizer {
 public:
  // Pieces are cut to fit the vocabulary only once that is final.
  SideTokenizer(const Segmenter& segmenter, const Vocabulary& vocabulary, TextRules rules, bool is_final)
      : segmenter_(segmenter), vocabulary_(vocabulary), rules_(rules), cuts_(is_final && rules >= TextRules::v2) {}

  std::vector<std::string_view> tokens(std::string_view sentence) {
    text_ = normalise(sentence, rules_);
    if (!segmenter_.subwords) return split_words(text_);
    pieces_ = segmenter_.split(text_, rules_);
    if (cuts_) segmenter_.cut_unknown(pieces_, vocabulary_);
    return {pieces_.begin(), pieces_.end()};
  }

 private:
  const Segmenter& segmenter_;
  const Vocabulary& vocabulary_;
  TextRules rules_;
  bool cuts_;
  std::string text_;
  std::vector<std::string> pieces_;
};

EncodedChunk encode_chunk(const TextChunk& chunk, const CorpusOptions& options, const Vocabularies& vocabularies,
                          Reading how) {
  const TextRules rules = vocabularies.rules;
  SideTokenizer source(vocabularies.source_segmenter, vocabularies.source, rules, !how.makes_source_vocabulary);
  SideTokenizer target(vocabularies.target_segmenter, vocabularies.target, rules, !how.makes_target_vocabulary);
  EncodedChunk result;
  for (int pair = 0; pair < chunk.pairs(); ++pair) {
    const std::array tokens{source.tokens(chunk.sentence(pair, 0)), target.tokens(chunk.sentence(pair, 1))};
    if (tokens[0].empty() || tokens[1].empty()) {
      ++result.counts.empty;
    } else if (std::ssize(tokens[0]) > options.source.seq_length || std::ssize(tokens[1]) > options.target.seq_length) {
      ++result.counts.too_long;
    } else {
      for (const int side : {0, 1}) {
        for (const std::string_view token : tokens[side])
          result.pairs.words[side].push_back(result.vocabularies[side].add(token));
        result.pairs.ends[side].push_back(std::ssize(result.pairs.words[side]));
      }
      result.pairs.lines.push_back(chunk.first_line + pair);
      if (!how.keeps_references) continue;
      // A run of the first rules has its best BLEU against normalised references, and must go on comparing with that.
      const std::string_view reference = chunk.sentence(pair, 1);
      result.pairs.references.push_back(rules >= TextRules::v2 ? std::string(reference) : normalise(reference, rules));
    }
  }
  return result;
}

// One pass over a corpus.
class EncodingPass {
 public:
  EncodingPass(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies)
      : pairs_(pairs),
        options_(options),
        how_(how),
        vocabularies_(vocabularies),
        sides_{SideCounter(vocabularies.source, how.makes_source_vocabulary),
               SideCounter(vocabularies.target, how.makes_target_vocabulary)} {}

  EncodingResult run(const std::function<void(const EncodedPairs&)>& sink, bool again, Log& log) {
    read(sink, again);
    report(pairs_.files(), options_, counts_, log);
    EncodingResult result{{sides_[0].finish(options_.source, vocabularies_.source_segmenter),
                           sides_[1].finish(options_.target, vocabularies_.target_segmenter)},
                          {sides_[0].survey().unknown(), sides_[1].survey().unknown()}};
    for (const int side : {0, 1}) {
      const char* name = side == 0 ? "source" : "target";
      result.unknown[side].report(pairs_.files().name(), name, log);
      const Segmenter& segmenter = side == 0 ? vocabularies_.source_segmenter : vocabularies_.target_segmenter;
      if (segmenter.subwords || !sides_[side].survey().lacks_spaces()) continue;
      log.warning(
          "{}: the {} text has no spaces between its words, so each phrase is one token. Add -subword_vocab_size",
          pairs_.files().name(), name);
    }
    return result;
  }

 private:
  void read(const std::function<void(const EncodedPairs&)>& sink, bool again) {
    constexpr std::size_t kChunkBytes = 2'000'000;
    constexpr int kChunkPairs = 10'000;
    std::deque<std::future<EncodedChunk>> under_way;
    const auto join_oldest = [&] {
      EncodedChunk chunk = under_way.front().get();
      under_way.pop_front();
      join(chunk);
      sink(chunk.pairs);
    };
    TextChunk text;
    const auto hand_out = [&] {
      under_way.push_back(std::async(how_.threads > 1 ? std::launch::async : std::launch::deferred, encode_chunk,
                                     std::exchange(text, {}), std::cref(options_), std::cref(vocabularies_), how_));
      if (std::ssize(under_way) > how_.threads) join_oldest();
    };
    pairs_.for_each(
        [&](std::string_view source, std::string_view target, std::int64_t line) {
          if (text.pairs() == 0) text.first_line = line;
          text.add(source);
          text.add(target);
          if (text.pairs() == kChunkPairs || text.text.size() > kChunkBytes) hand_out();
        },
        again);
    hand_out();
    while (!under_way.empty()) join_oldest();
  }

  void join(EncodedChunk& chunk) {
    constexpr std::int64_t kMaxPairs = 2'000'000'000;
    for (const int side : {0, 1})
      sides_[side].join(chunk.vocabularies[side], chunk.pairs.words[side], chunk.pairs.ends[side]);
    counts_ = {counts_.kept + std::ssize(chunk.pairs.lines), counts_.empty + chunk.counts.empty,
               counts_.too_long + chunk.counts.too_long};
    if (counts_.kept > kMaxPairs)
      throw Error("{}: past the limit of {} pairs", pairs_.files().name(), with_commas(kMaxPairs));
  }

  PairReader& pairs_;
  const CorpusOptions& options_;
  Reading how_;
  Vocabularies& vocabularies_;
  std::array<SideCounter, 2> sides_;
  PairCounts counts_;
};

}  // namespace

EncodingResult encode_pairs(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                            Log& log, const std::function<void(const EncodedPairs&)>& sink) {
  const auto drops_pieces = [](bool makes, const SideOptions& side, const Segmenter& segmenter) {
    return makes && segmenter.subwords && side.may_drop_pieces(*segmenter.subwords);
  };
  // A piece that is dropped has to be cut into others, which changes lengths. So then the vocabularies take a pass of
  // their own.
  if (drops_pieces(how.makes_source_vocabulary, options.source, vocabularies.source_segmenter) ||
      drops_pieces(how.makes_target_vocabulary, options.target, vocabularies.target_segmenter)) {
    NullSink nowhere;
    Log quiet(nowhere);
    (void)EncodingPass(pairs, options, how, vocabularies).run([](const EncodedPairs&) {}, /*again=*/true, quiet);
    how.makes_source_vocabulary = how.makes_target_vocabulary = false;
  }
  EncodingResult result = EncodingPass(pairs, options, how, vocabularies).run(sink, /*again=*/false, log);
  for (const int side : {0, 1}) {
    const std::string& list = side == 0 ? options.source.vocab : options.target.vocab;
    if (how.checks_word_lists && !list.empty() && result.unknown[side].unknown == result.unknown[side].tokens) {
      throw Error("{} has none of the words of {}. A vocabulary is a .dict file, or has one word on each line", list,
                  pairs.files().name());
    }
  }
  return result;
}

}  // namespace nmt
