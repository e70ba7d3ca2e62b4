#include "nmt/programs/translate/translate_options.h"

#include "nmt/base/errors.h"
#include "nmt/base/file.h"
#include "nmt/base/option_table.h"
#include "nmt/base/output_checks.h"

namespace nmt {

void declare(OptionTable& table, TranslateOptions& options) {
  table.section("Files");
  table.add_paths("model", options.models,
                  "The checkpoint, or several with the same vocabularies for an ensemble. Required.");
  table.add_path("src", options.source, "Sentences to translate, written as in training. - is standard input.");
  table.add_path("tgt", options.target, "Reference translations to score, and to measure BLEU and chrF against.");
  table.add_path("output", options.output,
                 "Where to write the translations, in the input's order. - is standard output.");
  table.add_choice("output_format", options.output_format, {"text", "jsonl"},
                   "text is the translation alone. jsonl is a JSON object with the scores too.");

  table.add("output_attention", options.output_attention,
            "Add the tokens and their attention weights to each JSON hypothesis.");
  table.add("output_alignment", options.aligns,
            "Add each target word's most attended source word to each JSON hypothesis.");
  table.add_path("save_attention", options.save_attention,
                 "Write the attention weights to this file, in OpenNMT's form.");
  declare(table, options.bleu_tokenize);

  table.section("Search");
  table.add("beam_size", options.search.beam_size, {1, kMaxBeamSize},
            "Hypotheses kept for each sentence. 1 is greedy.");
  table.add("batch_size", options.batch_size, {1, 10000}, "Most sentences translated at once.");
  table.add("max_sent_length", options.search.max_sent_length, {1, 10000}, "Most tokens in a translation.");
  table.add("sort_window", options.sort_window, {1, 10000},
            "Batches that are read ahead and sorted by length, when the input has them ready.");
  table.add("n_best", options.search.n_best, {1, kMaxBeamSize},
            "Translations written for each sentence, best first. At most -beam_size.");
  table.add("length_norm", options.search.length_norm, {0, 10}, "Divide scores by ((5 + length) / 6) to this power.");
  table.add("coverage_norm", options.search.coverage_norm, {0, 100},
            "Weight of the penalty for source tokens that get little attention.");
  table.add("eos_norm", options.search.eos_norm, {0, 100},
            "Unless 0, multiply the log-probability of EOS by this and by source length over target length.");
  table.add("max_num_unks", options.search.max_num_unks, {-1}, "Most <unk> tokens in a translation. -1 sets no limit.");
  table.add("replace_unk", options.replace_unk, "Put the most attended source token in the place of each <unk>.");
  table.add_path("phrase_table", options.phrase_table,
                 "For -replace_unk: lines of source|||target that translate such tokens.");
  declare(table, options.profiler);
  table.unsupported(
      "replace_unk_tagged pre_filter_factor "
      "target_subdict time dump_input_encoding lm_model lm_weight lexical_constraints "
      "placeholder_constraints save_beam_to detokenize_output");
}

std::vector<std::string> TranslateOptions::files() const {
  std::vector<std::string> paths = models;
  paths.insert(paths.end(), {source, target, phrase_table, output, save_attention, profiler.output, profiler.trace});
  return paths;
}

void check_options(const TranslateOptions& options) {
  if (options.models.empty()) throw UsageError("-model is required");
  if (options.source == "-" && options.target == "-") throw UsageError("-src and -tgt cannot both be standard input");

  if (options.search.n_best > options.search.beam_size) {
    throw UsageError("-n_best {} is more than -beam_size {}", options.search.n_best, options.search.beam_size);
  }
  if (!options.phrase_table.empty() && !options.replace_unk) throw UsageError("-phrase_table needs -replace_unk");
  if ((options.output_attention || options.aligns) && options.output_format != OutputFormat::jsonl) {
    throw UsageError("-output_{} needs -output_format jsonl", options.output_attention ? "attention" : "alignment");
  }
  if (same_file(options.save_attention, options.output))
    throw UsageError("-save_attention and -output name the same file");

  std::vector<std::string> files = options.models;
  files.insert(files.end(), {options.source, options.target, options.phrase_table});
  check_not_an_input("-output", options.output, files);
  if (options.output != "-") files.push_back(options.output);
  check_not_an_input("-save_attention", options.save_attention, files);
  check_outputs(options.profiler, files);
}

}  // namespace nmt
