#include "nmt/data/data_file_writer.h"

#include "nmt/base/option_table.h"
#include "nmt/data/block_file.h"
#include "nmt/data/corpus_checks.h"
#include "nmt/data/fingerprint.h"

namespace nmt {
namespace {

// An array that waits on disk for its turn in the output.
template <typename T>
class Spool {
 public:
  explicit Spool(const std::string& beside) : file_(File::nameless(beside)) {}

  void append(const std::vector<T>& values) {
    file_.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  // Returns its offset in the output. `revise` gets each piece on the way, with the index of its first value.
  std::uint64_t copy_to(BlockFileWriter& output, Fingerprint& fingerprint,
                        const std::function<void(std::uint64_t, std::span<T>)>& revise = {}) const {
    constexpr std::uint64_t kBytesAtOnce = std::uint64_t{1} << 20U;
    const std::uint64_t offset = output.begin_array();
    const std::uint64_t bytes = file_.size();
    std::vector<T> piece;
    for (std::uint64_t done = 0; done < bytes; done += kBytesAtOnce) {
      piece.resize(std::min(kBytesAtOnce, bytes - done) / sizeof(T));
      file_.read_at(done, piece.data(), piece.size() * sizeof(T));
      if (revise) revise(done / sizeof(T), piece);
      fingerprint.add(std::as_bytes(std::span(piece)));
      output.write(std::as_bytes(std::span(piece)));
    }
    fingerprint.end_array();
    return offset;
  }

 private:
  File file_;
};

// Returns the corpus's entry in the index.
nlohmann::json write_corpus(const PreprocessOptions& options, const CorpusOptions& limits, PairReader& pairs,
                            EncodingPlan plan, Vocabularies& vocabularies, BlockFileWriter& output, Log& log,
                            const PreprocessCallback& on_progress) {
  const std::string beside = options.data_path();
  Spool<std::int64_t> lines(beside);
  std::array words{Spool<WordId>(beside), Spool<WordId>(beside)};
  std::array labels{Spool<WordId>(beside), Spool<WordId>(beside)};
  std::array ends{Spool<std::int64_t>(beside), Spool<std::int64_t>(beside)};
  std::vector<std::string> references;
  std::int64_t kept = 0;
  plan.threads = options.threads;
  const EncodingResult result = encode_pairs(pairs, limits, plan, vocabularies, log, [&](const EncodedPairs& more) {
    lines.append(more.lines);
    for (const int side : {0, 1}) {
      words[side].append(more.words[side]);
      ends[side].append(more.ends[side]);
      labels[side].append(more.labels[side]);
    }
    references.insert(references.end(), more.references.begin(), more.references.end());
    kept += std::ssize(more.lines);
    on_progress({PreprocessProgress::Phase::reading, kept, pairs.fraction_read()});
  });

  on_progress({PreprocessProgress::Phase::writing, kept});
  Fingerprint fingerprint;
  nlohmann::json entry{{"pairs", kept}, {"references", references}, {"lines", lines.copy_to(output, fingerprint)}};
  for (const int side : {0, 1}) {
    entry["words"].push_back(words[side].copy_to(output, fingerprint, [&](std::uint64_t, std::span<WordId> piece) {
      for (WordId& word : piece) word = result.new_ids[side][word];
    }));
    entry["ends"].push_back(ends[side].copy_to(output, fingerprint));
    if (vocabularies.feature_count(side) == 0) continue;
    entry["labels"][side] =
        labels[side].copy_to(output, fingerprint, std::bind_front(&EncodingResult::renumber_labels, &result, side));
  }
  entry["unknown"] = result.unknown;
  entry["fingerprint"] = fingerprint.text();
  on_progress({PreprocessProgress::Phase::done, kept});
  return entry;
}

}  // namespace

void preprocess(const PreprocessOptions& options, Log& log, const PreprocessCallback& on_progress) {
  PairReader train(options.train, options.choice, log);
  PairReader valid(options.valid_files(), options.choice, log);
  BlockFileWriter output(options.data_path());
  CorpusChecks checks(train, valid);
  Vocabularies vocabularies;
  const EncodingPlan plan = prepare_vocabularies(options, options.seed, train, vocabularies, log, options.threads);
  nlohmann::json index{
      {"train", write_corpus(options, options.corpus, train, plan, vocabularies, output, log, on_progress)}};
  if (!options.valid.empty())
    index["valid"] = write_corpus(options, options.corpus.for_any_length(), valid, {.keeps_references = true},
                                  vocabularies, output, log, on_progress);
  checks.report(log);
  report_vocabularies(vocabularies, log);
  check_features(options, vocabularies, log);

  TextOptions stored = static_cast<const TextOptions&>(options);
  OptionTable table;
  declare(table, stored);
  index["options"] = table.to_json();
  for (const auto& [key, text] : to_json_fields(vocabularies)) index[key] = nlohmann::json::parse(text);
  output.commit(index);
  save_vocabularies(options.save_data, vocabularies, options.text_files());
  log.info("Saved {}", options.data_path());
}

}  // namespace nmt
