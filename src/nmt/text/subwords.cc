#include "nmt/text/subwords.h"

#include <sentencepiece_processor.h>
#include <sentencepiece_trainer.h>

#include "nmt/base/errors.h"
#include "nmt/base/file.h"

namespace nmt {
namespace {

class SentenceList final : public sentencepiece::SentenceIterator {
 public:
  explicit SentenceList(const std::vector<std::string>& sentences) : sentences_(sentences) {}

  [[nodiscard]] bool done() const override { return next_ == sentences_.size(); }
  void Next() override { ++next_; }
  [[nodiscard]] const std::string& value() const override { return sentences_[next_]; }
  [[nodiscard]] sentencepiece::util::Status status() const override { return {}; }

 private:
  const std::vector<std::string>& sentences_;
  std::size_t next_ = 0;
};

void check_pieces(const sentencepiece::util::Status& status) {
  if (!status.ok()) throw Error("SentencePiece failed: {}", status.ToString());
}

}  // namespace

Subwords::Subwords(std::string bytes, const std::string& origin)
    : bytes_(std::make_shared<std::string>(std::move(bytes))),
      processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  if (!processor_->LoadFromSerializedProto(*bytes_).ok()) throw Error("{} is not a SentencePiece model", origin);
}

Subwords Subwords::load(const std::string& path) {
  constexpr std::size_t kMaxBytes = 30'000'000;
  File file = File::open(path);
  std::string bytes;
  std::string piece(std::size_t{1} << 16U, '\0');
  while (const std::size_t count = file.read_some(piece.data(), piece.size())) {
    bytes.append(piece, 0, count);
    if (bytes.size() > kMaxBytes) throw Error("{} is past the limit of {} bytes for a subword model", path, kMaxBytes);
  }
  return {std::move(bytes), path};
}

Subwords Subwords::train(const std::vector<std::string>& sentences, const SubwordTraining& options) {
  SentenceList list(sentences);
  std::string bytes;
  const sentencepiece::util::Status status = sentencepiece::SentencePieceTrainer::Train(
      {{"vocab_size", std::to_string(options.vocab_size)},
       {"model_type", options.type == SubwordType::bpe ? "bpe" : "unigram"},
       {"character_coverage", fmt::format("{}", options.coverage)},
       {"normalization_rule_name", "identity"},  // The reader has normalised the text, and NFKC would not round-trip.
       {"hard_vocab_limit", "false"},
       {"num_threads", "4"},  // The result depends on it, and must not depend on the machine.
       {"minloglevel", "2"}},
      &list, &bytes);
  if (status.ok()) return {std::move(bytes), "the new subword model"};
  if (status.ToString().find("smaller than required_chars") != std::string::npos) {
    throw Error("-subword_vocab_size {} is less than the text has characters. Raise it, or lower -subword_coverage",
                options.vocab_size);
  }
  throw Error("-subword_vocab_size {}: SentencePiece could not train: {}", options.vocab_size, status.ToString());
}

std::vector<std::string> Subwords::split(const std::string& text) const {
  std::vector<std::string> pieces;
  check_pieces(processor_->Encode(text, &pieces));
  return pieces;
}

std::string Subwords::join(const std::vector<std::string>& pieces) const {
  std::string text;
  check_pieces(processor_->Decode(pieces, &text));
  // A model with a piece for every byte could spell a line's end, which would shift the output's lines.
  std::string spaced;
  for (const char letter : text) {
    const bool blank = letter == ' ' || letter == '\0' || (letter >= '\t' && letter <= '\r');
    if (!blank || (!spaced.empty() && spaced.back() != ' ')) spaced += blank ? ' ' : letter;
  }
  if (spaced.ends_with(' ')) spaced.pop_back();
  return spaced;
}

}  // namespace nmt
