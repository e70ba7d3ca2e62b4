#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nmt/text/subwords.h"

namespace nmt {

enum class SubwordType : std::uint8_t { unigram, bpe };

struct SubwordTraining {
  int vocab_size = 0;
  SubwordType type = SubwordType::unigram;
  double coverage = 1;  // This fraction of the text's characters get a piece.
  bool byte_fallback = false;
  std::vector<std::string> symbols;  // Each is always one piece.
};

// Trains a SentencePiece model on normalised sentences.
[[nodiscard]] Subwords train_subwords(const std::vector<std::string>& sentences, const SubwordTraining& options);

}  // namespace nmt
