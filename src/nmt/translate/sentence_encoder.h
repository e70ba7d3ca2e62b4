#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nmt/translate/sentence.h"
#include "nmt/translate/stand_ins.h"

namespace nmt {

// Gives a sentence the tokens that the model reads, and the constraints of its search.
class SentenceEncoder {
 public:
  // The vocabularies must outlive the encoder, and the encoder its sentences.
  explicit SentenceEncoder(const Vocabularies& vocabularies);

  // It may be called again after slots have changed their reading. Where the stand-ins run out, a term is forced
  // beside its own source, and any other slot is hidden.
  void encode(Sentence& sentence, const PreparedCall& call);

 private:
  [[nodiscard]] std::vector<const StandIn*> choose_stand_ins(Sentence& sentence);
  void set_constraints(std::span<const StandIn* const> stand_ins, Sentence& sentence);
  void locate(const MaskedText& masked, Sentence& sentence) const;

  const Vocabularies& vocabularies_;
  std::vector<WordId> marks_;
  // Both take a pass over a vocabulary, so they are made when first needed.
  std::optional<StandIns> stand_ins_;
  std::vector<TokenRole> roles_;
};

}  // namespace nmt
