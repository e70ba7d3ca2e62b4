#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/text/vocabularies.h"

namespace nmt {

// Cuts a pair's pieces into smaller ones at random, so that a model learns how its pieces are spelled. This has the
// effect of BPE-dropout (Provilkov et al., 2020), but works on ids, and so for any subword model and for a data file.
class SubwordSampler {
 public:
  // Each piece is cut in two with the probability `rate`, and so is each half.
  SubwordSampler(const Vocabularies& vocabularies, double rate);

  // The result is a function of the pair and the key.
  [[nodiscard]] Example sample(const Example& pair, std::uint64_t key) const;

 private:
  using Halves = std::array<WordId, 2>;

  void append(int side, WordId piece, std::uint64_t& state, std::vector<WordId>& pieces) const;

  std::array<std::vector<std::vector<Halves>>, 2> cuts_;  // [source, target][vocabulary] the ways to cut a piece
  double rate_;
};

}  // namespace nmt
