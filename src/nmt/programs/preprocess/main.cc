#include <algorithm>
#include <utility>
#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/data/data_file_writer.h"
#include "nmt/io/output_checks.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"

namespace nmt {
namespace {

struct ProgramOptions : PreprocessOptions {
  int report_every = 100'000;
  bool overwrite = false;
  LogOptions logging;
};

void declare_program(OptionTable& table, ProgramOptions& options) {
  declare(table, static_cast<TextOptions&>(options));
  table.section("Run");
  std::vector<Output> outputs = vocabulary_outputs();
  outputs.push_back({.suffix = "-train.nmt", .format = Output::Format::data});
  table
      .add_path_prefix("save_data", options.save_data,
                       "The start of the paths: it writes -train.nmt, .src.dict and .tgt.dict. Required.")
      .writes(outputs);
  table.add("overwrite", options.overwrite, "Replace an earlier data file, although a run may need it to resume.");
  table.add("preprocess_pthreads", options.threads, {1, 256},
            "Threads that turn text into ids. They change no result.");
  table.add("report_progress_every", options.report_every, {1},
            "Pairs between log lines, where there is no terminal for a bar.");
  table.add("seed", options.seed, {0}, "Decides the sample that subwords are trained on.");
  declare(table, options.logging);
  table.unsupported("sort dry_run report_every");
}

void check_options(const PreprocessOptions& options, OptionTable& table) {
  if (options.train.empty())
    throw UsageError(
        "-train_src and -train_tgt are required, or else -train_tsv, -train_csv, -train_tmx or -train_dir");
  if (options.save_data.empty()) throw UsageError("-save_data is required");
  check_text_options(options, table);
  if (distinct_pairs(options.train.languages()).size() > 1)
    throw UsageError("a data file has one pair of languages, since it joins its files. Give the text to nmt-train");
  if (std::ranges::count(options.text_files(), "-") > 1)
    throw UsageError("only one of the files can be standard input (-)");
}

// Progress is a bar on a terminal, and elsewhere a line of the log every so many pairs.
void run(const ProgramOptions& options, const Texts& warnings) {
  for (const char* suffix : {"-train.nmt", ".src.dict", ".tgt.dict"})
    check_writable("-save_data", options.save_data + suffix);
  ProgramLog sink(stdout, options.logging);
  Log log(sink);
  log.warnings(warnings);
  std::int64_t reports = 0;
  preprocess(options, log, [&](const PreprocessProgress& progress) {
    const auto& [phase, pairs, fraction] = progress;
    if (phase != PreprocessProgress::Phase::reading) {
      reports = 0;
      sink.set_status(phase == PreprocessProgress::Phase::writing ? "Writing " + options.data_path() : "");
    } else if (sink.shows_status()) {
      sink.set_status(
          fmt::format("Reading {}{} pairs", fraction ? progress_bar(*fraction) + ' ' : "", with_commas(pairs)));
    } else if (std::exchange(reports, pairs / options.report_every) < pairs / options.report_every) {
      log.info("{} pairs so far", with_commas(pairs));
    }
  });
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Cut a large corpus into subwords once, for many runs of nmt-train -data.
nmt-preprocess -train_src train.en -train_tgt train.de -valid_src valid.en \
  -valid_tgt valid.de -subword_vocab_size 8000 -save_data corpus)";
  constexpr Program kProgram{"nmt-preprocess", "-train_src FILE -train_tgt FILE -save_data PREFIX [options]",
                             "Turns parallel text into vocabularies and one binary file, for nmt-train -data.",
                             kExamples};
  ProgramOptions options;
  OptionTable table;
  declare_program(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    choose_for_subwords(options, /*has_subwords=*/false, table);
    check_options(options, table);
    check_paths(invocation, table);
    const NewFolders folders("-save_data", options.save_data);
    save_config(invocation, table);
    run(options, table.warnings());
  });
}
