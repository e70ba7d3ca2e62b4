#include "nmt/data/pair_encoder.h"

#include <deque>
#include <future>
#include <limits>
#include <numeric>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/text/sentence_reader.h"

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

// Holds consecutive lines, each as a source and a target with a space after each word.
struct TextChunk {
  std::string text;
  std::vector<std::size_t> starts{0};
  std::int64_t first_line = 0;

  void add(Words words) {
    for (const std::string_view word : words) (text += word) += ' ';
    starts.push_back(text.size());
  }
  [[nodiscard]] int pairs() const { return static_cast<int>(starts.size() / 2); }
  [[nodiscard]] std::vector<std::string_view> words(int pair, int side) const {
    const std::size_t start = starts[2 * pair + side];
    return split_words(std::string_view(text).substr(start, starts[2 * pair + side + 1] - start));
  }
};

// A chunk has ids and sentence ends of its own, so that threads share nothing.
struct EncodedChunk {
  EncodedPairs pairs;
  std::array<Vocabulary, 2> vocabularies;
  PairCounts counts;
};

EncodedChunk encode_chunk(const TextChunk& chunk, const CorpusOptions& options,
                          const std::array<const Segmenter*, 2>& segmenters, bool keeps_references) {
  EncodedChunk result;
  std::array<std::vector<std::string>, 2> pieces;
  for (int pair = 0; pair < chunk.pairs(); ++pair) {
    std::array tokens{chunk.words(pair, 0), chunk.words(pair, 1)};
    for (const int side : {0, 1}) {
      if (!segmenters[side]->subwords) continue;
      pieces[side] = segmenters[side]->split(tokens[side]);
      tokens[side].assign(pieces[side].begin(), pieces[side].end());
    }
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
      if (keeps_references) result.pairs.references.push_back(join_words(chunk.words(pair, 1)));
    }
  }
  return result;
}

// One side of the whole corpus. Chunks join it in order, so ids follow the words' first appearances.
class SideTotals {
 public:
  SideTotals(Vocabulary& vocabulary, bool grows) : vocabulary_(vocabulary), grows_(grows) {}

  void join(const Vocabulary& own, std::vector<WordId>& words, std::vector<std::int64_t>& ends) {
    std::vector<WordId> ids;
    for (const std::string& word : own.words()) ids.push_back(grows_ ? vocabulary_.add(word) : vocabulary_.id(word));
    counts_.resize(vocabulary_.size());
    for (WordId& word : words) ++counts_[word = ids[word]];
    for (std::int64_t& end : ends) end += tokens_;
    tokens_ += std::ssize(words);
  }

  // Replaces a vocabulary of every word by the one that the options ask for.
  std::vector<WordId> finish(const SideOptions& options) {
    std::vector<WordId> new_ids(vocabulary_.size());
    std::iota(new_ids.begin(), new_ids.end(), 0);
    if (!grows_) return new_ids;
    Vocabulary kept =
        vocabulary_.pruned(counts_, options.min_frequency > 0 ? 0 : options.vocab_size, options.min_frequency);
    if (kept.size() > kMaxVocabulary) {
      throw Error("a vocabulary of {} words is past the limit of {}. Lower -src_vocab_size or -tgt_vocab_size",
                  with_commas(kept.size()), with_commas(kMaxVocabulary));
    }
    for (WordId& id : new_ids) id = kept.id(vocabulary_.words()[id]);
    vocabulary_ = std::move(kept);
    return new_ids;
  }

  void warn_of_unknown(const std::vector<WordId>& new_ids, const CorpusFiles& files, std::string_view side,
                       Log& log) const {
    std::int64_t unknown = 0;
    for (std::size_t id = 0; id < counts_.size(); ++id) unknown += new_ids[id] == kUnknown ? counts_[id] : 0;
    if (unknown * 4 <= tokens_) return;
    log.warning("{}: {}% of the {} tokens are not in the vocabulary", files.name(), 100 * unknown / tokens_, side);
  }

 private:
  Vocabulary& vocabulary_;
  bool grows_;
  std::vector<std::int64_t> counts_;
  std::int64_t tokens_ = 0;
};

}  // namespace

Renumbering encode_pairs(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                         Log& log, const std::function<void(const EncodedPairs&)>& sink) {
  constexpr std::size_t kChunkBytes = 2'000'000;
  constexpr int kChunkPairs = 10'000;
  constexpr std::int64_t kMaxPairs = 2'000'000'000;
  const std::array<const Segmenter*, 2> segmenters{&vocabularies.source_segmenter, &vocabularies.target_segmenter};
  std::array sides{SideTotals(vocabularies.source, how.makes_source_vocabulary),
                   SideTotals(vocabularies.target, how.makes_target_vocabulary)};
  PairCounts counts;
  std::deque<std::future<EncodedChunk>> under_way;
  const auto join_oldest = [&] {
    EncodedChunk chunk = under_way.front().get();
    under_way.pop_front();
    for (const int side : {0, 1})
      sides[side].join(chunk.vocabularies[side], chunk.pairs.words[side], chunk.pairs.ends[side]);
    counts = {counts.kept + std::ssize(chunk.pairs.lines), counts.empty + chunk.counts.empty,
              counts.too_long + chunk.counts.too_long};
    if (counts.kept > kMaxPairs)
      throw Error("{}: past the limit of {} pairs", pairs.files().name(), with_commas(kMaxPairs));
    sink(chunk.pairs);
  };
  TextChunk text;
  const auto hand_out = [&] {
    under_way.push_back(std::async(how.threads > 1 ? std::launch::async : std::launch::deferred, encode_chunk,
                                   std::exchange(text, {}), std::cref(options), segmenters, how.keeps_references));
    if (std::ssize(under_way) > how.threads) join_oldest();
  };
  pairs.for_each([&](Words source, Words target, std::int64_t line) {
    if (text.pairs() == 0) text.first_line = line;
    text.add(source);
    text.add(target);
    if (text.pairs() == kChunkPairs || text.text.size() > kChunkBytes) hand_out();
  });
  hand_out();
  while (!under_way.empty()) join_oldest();

  report(pairs.files(), options, counts, log);
  Renumbering new_ids{sides[0].finish(options.source), sides[1].finish(options.target)};
  sides[0].warn_of_unknown(new_ids[0], pairs.files(), "source", log);
  sides[1].warn_of_unknown(new_ids[1], pairs.files(), "target", log);
  return new_ids;
}

}  // namespace nmt
