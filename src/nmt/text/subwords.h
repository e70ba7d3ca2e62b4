#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace nmt {

enum class SubwordType : std::uint8_t { unigram, bpe };

struct SubwordTraining {
  int vocab_size = 0;
  SubwordType type = SubwordType::unigram;
  double coverage = 1;  // This fraction of the text's characters get a piece.
};

// A SentencePiece model. Copies share it.
class Subwords {
 public:
  // `origin` names the model in errors.
  Subwords(std::string bytes, const std::string& origin);
  static Subwords load(const std::string& path);
  static Subwords train(const std::vector<std::string>& sentences, const SubwordTraining& options);

  // Returns the contents of a .model file.
  [[nodiscard]] const std::string& bytes() const { return *bytes_; }
  [[nodiscard]] std::vector<std::string> split(const std::string& text) const;
  [[nodiscard]] std::string join(const std::vector<std::string>& pieces) const;
  static bool starts_word(std::string_view piece) { return piece.starts_with("\xe2\x96\x81"); }

  bool operator==(const Subwords& other) const { return bytes() == other.bytes(); }

 private:
  std::shared_ptr<const std::string> bytes_;
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

}  // namespace nmt
