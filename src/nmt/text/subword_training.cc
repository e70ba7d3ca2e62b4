#include "nmt/text/subword_training.h"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "kernels/host_memory.h"
#include "nmt/base/errors.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// The trainer skips a line that is longer than this, and a higher limit lets its BPE abort on one long word.
constexpr std::size_t kMaxTrainingLineBytes = 4192;
// The trainer also skips a line that holds this character, which it uses for those that have no piece.
constexpr std::string_view kTrainersOwnMark = "\u2585";

// Hands the sentences to the trainer in parts that it does not skip.
class SentenceParts final : public sentencepiece::SentenceIterator {
 public:
  explicit SentenceParts(const std::vector<std::string>& sentences) : sentences_(sentences) { Next(); }

  [[nodiscard]] bool done() const override { return done_; }
  [[nodiscard]] const std::string& value() const override { return part_; }
  [[nodiscard]] sentencepiece::util::Status status() const override { return {}; }

  void Next() override {
    done_ = rest_.empty() && next_ == sentences_.size();
    if (done_) return;
    if (rest_.empty()) rest_ = sentences_[next_++];
    part_ = rest_.substr(0, part_length());
    rest_.remove_prefix(part_.size());
    if (rest_.starts_with(kTrainersOwnMark)) rest_.remove_prefix(kTrainersOwnMark.size());
  }

 private:
  // A part ends at a space if it can, and else between two characters.
  [[nodiscard]] std::size_t part_length() const {
    std::size_t length =
        std::min(rest_.substr(0, kMaxTrainingLineBytes + kTrainersOwnMark.size()).find(kTrainersOwnMark), rest_.size());
    if (length <= kMaxTrainingLineBytes) return length;
    length = rest_.rfind(' ', kMaxTrainingLineBytes);
    return length != std::string_view::npos && length > 0 ? length : start_of_character(rest_, kMaxTrainingLineBytes);
  }

  const std::vector<std::string>& sentences_;
  std::size_t next_ = 0;
  std::string_view rest_;
  std::string part_;
  bool done_ = false;
};

// The trainer reads a list as one line of CSV.
std::string symbol_list(const std::vector<std::string>& symbols) {
  std::string list;
  std::set<std::string> seen;
  for (const std::string& written : symbols) {
    const std::string symbol = normalise(written, TextRules::latest);
    if (seen.insert(symbol).second) list += (list.empty() ? "" : ",") + csv_quoted(symbol);
  }
  return list;
}

// A unigram model starts from a suffix array of the whole text, whose indices are 32 bits unless it is told otherwise.
// Returns whether they need more. It throws if the memory is lacking, where the trainer's threads would abort.
bool plan_training(const std::vector<std::string>& sentences, SubwordType type) try {
  double bytes = 0;
  for (const std::string& sentence : sentences) bytes += static_cast<double>(sentence.size() + 2);
  const bool is_large = bytes > 0.99 * std::numeric_limits<std::int32_t>::max();
  double characters = 0;
  for (const std::string& sentence : sentences) characters += static_cast<double>(character_count(sentence));
  const double bytes_per_character = type == SubwordType::bpe ? 0 : is_large ? 36 : 20;
  require_memory(2 * bytes + bytes_per_character * characters);
  return is_large;
} catch (const kernels::OutOfMemory& error) {
  throw Error("cannot train subwords: {}. Lower -subword_sample", error.what());
}

Error too_few_pieces(const SubwordTraining& options) {
  return Error("-subword_vocab_size {} is less than the text has characters. Raise it, or lower -subword_coverage",
               options.vocab_size);
}

}  // namespace

Subwords train_subwords(const std::vector<std::string>& sentences, const SubwordTraining& options) {
  constexpr int kControlPieces = 3;
  if (options.vocab_size <= kControlPieces + std::ssize(options.symbols)) throw too_few_pieces(options);
  std::unordered_map<std::string, std::string> settings{
      {"vocab_size", std::to_string(options.vocab_size + (options.byte_fallback ? 256 : 0))},
      {"model_type", options.type == SubwordType::bpe ? "bpe" : "unigram"},
      {"character_coverage", fmt::format("{}", options.coverage)},
      {"byte_fallback", fmt::format("{}", options.byte_fallback)},
      {"train_extremely_large_corpus", fmt::format("{}", plan_training(sentences, options.type))},
      {"normalization_rule_name", "identity"},  // The text is normalised already, and NFKC would not round-trip.
      {"hard_vocab_limit", "false"},
      {"num_threads", "1"},  // The result depends on their number, and must not depend on -threads.
      {"minloglevel", "2"}};
  if (!options.symbols.empty()) settings["user_defined_symbols"] = symbol_list(options.symbols);

  SentenceParts parts(sentences);
  std::string bytes;
  const sentencepiece::util::Status status = sentencepiece::SentencePieceTrainer::Train(settings, &parts, &bytes);
  if (status.ok()) return {std::move(bytes), "the new subword model"};
  if (status.ToString().find("smaller than required_chars") != std::string::npos) throw too_few_pieces(options);
  throw Error("-subword_vocab_size {}: SentencePiece could not train: {}", options.vocab_size, status.ToString());
}

}  // namespace nmt
