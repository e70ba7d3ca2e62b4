#include "nmt/data/corpus.h"

#include "nmt/data/fingerprint.h"

namespace nmt {
namespace {

struct OwnedArrays : CorpusArrays {
  EncodedPairs storage;
};

}  // namespace

Corpus Corpus::read(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                    Log& log) {
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  const auto arrays = std::make_shared<OwnedArrays>();
  EncodedPairs& all = arrays->storage;
  const Renumbering new_ids = encode_pairs(pairs, options, how, vocabularies, log, [&](const EncodedPairs& more) {
    for (const int side : {0, 1}) {
      append(all.words[side], more.words[side]);
      append(all.ends[side], more.ends[side]);
    }
    append(all.lines, more.lines);
    append(arrays->references, more.references);
  });

  Fingerprint fingerprint;
  const auto publish = [&](auto& view, const auto& values) {
    view = values;
    fingerprint.add(std::as_bytes(view));
    fingerprint.end_array();
  };
  publish(arrays->lines, all.lines);
  for (const int side : {0, 1}) {
    for (WordId& word : all.words[side]) word = new_ids[side][word];
    publish(arrays->words[side], all.words[side]);
    publish(arrays->ends[side], all.ends[side]);
  }
  arrays->fingerprint = fingerprint.text();
  return Corpus(arrays);
}

std::span<const WordId> Corpus::sentence(int pair, int side) const {
  const std::span<const WordId> words = arrays_->words[side].first(arrays_->ends[side][pair]).last(length(pair, side));
  arrays_->check(words, side);
  return words;
}

Batch Corpus::batch(std::span<const int> pairs) const {
  Batch batch;
  for (const int pair : pairs) batch.push_back((*this)[pair]);
  return batch;
}

}  // namespace nmt
