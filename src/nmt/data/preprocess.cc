#include "nmt/data/preprocess.h"

#include <algorithm>

#include "nmt/data/fingerprint.h"
#include "nmt/options/option_table.h"
#include "nmt/storage/block_file.h"
#include "nmt/storage/vocabulary_json.h"

namespace nmt {
namespace {

std::string data_path(const PreprocessOptions& options) { return options.save_data + "-train.nmt"; }

// An array that waits on disk for its turn in the output.
template <typename T>
class Spool {
 public:
  explicit Spool(const std::string& beside) : file_(File::nameless(beside)) {}

  void append(const std::vector<T>& values) {
    file_.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  // Returns its offset in the output.
  std::uint64_t copy_to(BlockFileWriter& output, Fingerprint& fingerprint,
                        const std::vector<T>* new_values = nullptr) const {
    constexpr std::uint64_t kPieceBytes = std::uint64_t{1} << 20U;
    const std::uint64_t offset = output.begin_array();
    const std::uint64_t bytes = file_.size();
    std::vector<T> piece;
    for (std::uint64_t done = 0; done < bytes; done += kPieceBytes) {
      piece.resize(std::min(kPieceBytes, bytes - done) / sizeof(T));
      file_.read_at(done, piece.data(), piece.size() * sizeof(T));
      if (new_values != nullptr)
        std::ranges::transform(piece, piece.begin(), [&](T value) { return (*new_values)[value]; });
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
nlohmann::json write_corpus(const PreprocessOptions& options, PairReader& pairs, Reading how,
                            Vocabularies& vocabularies, BlockFileWriter& output, Log& log) {
  const std::string beside = data_path(options);
  Spool<std::int64_t> lines(beside);
  std::array words{Spool<WordId>(beside), Spool<WordId>(beside)};
  std::array ends{Spool<std::int64_t>(beside), Spool<std::int64_t>(beside)};
  std::vector<std::string> references;
  std::int64_t kept = 0;
  how.threads = options.threads;
  const Renumbering new_ids =
      encode_pairs(pairs, options.corpus, how, vocabularies, log, [&](const EncodedPairs& more) {
        lines.append(more.lines);
        for (const int side : {0, 1}) {
          words[side].append(more.words[side]);
          ends[side].append(more.ends[side]);
        }
        references.insert(references.end(), more.references.begin(), more.references.end());
        const std::int64_t before = std::exchange(kept, kept + std::ssize(more.lines));
        if (log.shows_status()) {
          const std::optional<double> share = pairs.fraction_read();
          log.set_status(fmt::format("Reading {}{} pairs", share ? progress_bar(*share) + ' ' : "", with_commas(kept)));
        } else if (kept / options.report_every > before / options.report_every) {
          log.info("{} pairs so far", with_commas(kept));
        }
      });

  log.set_status("Writing " + beside);
  Fingerprint fingerprint;
  nlohmann::json entry{{"pairs", kept}, {"references", references}, {"lines", lines.copy_to(output, fingerprint)}};
  for (const int side : {0, 1}) {
    entry["words"].push_back(words[side].copy_to(output, fingerprint, &new_ids[side]));
    entry["ends"].push_back(ends[side].copy_to(output, fingerprint));
  }
  entry["fingerprint"] = fingerprint.text();
  log.set_status("");
  return entry;
}

}  // namespace

void declare(OptionTable& table, PreprocessOptions& options) {
  declare(table, static_cast<TextOptions&>(options));
  table.section("Run");
  table.add("save_data", options.save_data,
            "The start of the paths: it writes -train.nmt, .src.dict and .tgt.dict. Required.");
  table.add("preprocess_pthreads", options.threads, {1, 256},
            "Threads that turn text into ids. They change no result.");
  table.add("report_progress_every", options.report_every, {1},
            "Pairs between log lines, where there is no terminal for a bar.");
  table.add("seed", options.seed, {0}, "Decides the sample that subwords are trained on.");
  declare(table, options.log_level);
  table.unsupported(
      "shuffle sort keep_frequency features_vocabs_prefix time_shift_feature data_type train_dir src_suffix tgt_suffix "
      "gsample* dry_run check_plength log_file disable_logs log_tag hook_file tok_* idx_files");
}

void check_options(const PreprocessOptions& options, const OptionTable& table) {
  if (options.train.empty()) throw UsageError("-train_src and -train_tgt are required, or else -train_tsv");
  if (options.save_data.empty()) throw UsageError("-save_data is required");
  check_text_options(options, table);
  if (std::ranges::count(options.text_files(), "-") > 1)
    throw UsageError("only one of the files can be standard input (-)");
  check_output("-save_data", data_path(options), options.text_files());
  for (const char* suffix : {".src.dict", ".tgt.dict"})
    check_output("-save_data", options.save_data + suffix, options.text_files());
}

void preprocess(const PreprocessOptions& options, Log& log) {
  PairReader train(options.train, log);
  PairReader valid(options.valid, log);
  BlockFileWriter output(data_path(options));
  Vocabularies vocabularies;
  const Reading how = prepare_vocabularies(options, options.seed, train, vocabularies, log);
  nlohmann::json index{{"train", write_corpus(options, train, how, vocabularies, output, log)}};
  if (!options.valid.empty())
    index["valid"] = write_corpus(options, valid, {.keeps_references = true}, vocabularies, output, log);
  log.info("Vocabularies: source {}, target {}", with_commas(vocabularies.source.size()),
           with_commas(vocabularies.target.size()));

  TextOptions stored = static_cast<const TextOptions&>(options);
  OptionTable table;
  declare(table, stored);
  index["options"] = table.to_json();
  index.update(to_json(vocabularies));
  output.commit(index);
  save_vocabularies(options.save_data, vocabularies);
  log.info("Saved {}", data_path(options));
}

}  // namespace nmt
