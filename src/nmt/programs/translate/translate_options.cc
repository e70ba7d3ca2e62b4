#include "nmt/programs/translate/translate_options.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"

namespace nmt {

void declare(OptionTable& table, TranslateOptions& options) {
  table.section("Files");
  table.add_paths("model", options.models,
                  "The checkpoint, or several with the same vocabularies for an ensemble. Required. Files in int8 make "
                  "that the default -precision.");
  table.add_path("src", options.source, "Sentences to translate, written as in training. - is standard input.");
  table.add_paths("tgt", options.targets,
                  "Reference translations. BLEU and chrF take all the files, and the model scores the first.");
  table
      .add_path("output", options.output,
                "Where to write the translations, in the input's order. - is standard output. A name that ends in .gz, "
                ".xz, .bz2 or .zst is compressed.")
      .writes();
  table.add_choice("output_format", options.output_format, {"text", "jsonl"},
                   "text is the translation alone. jsonl is a JSON object with the scores too.");

  table.add("output_attention", options.output_attention,
            "Add the tokens and their attention weights to each JSON hypothesis.");
  table.add("output_alignment", options.aligns,
            "Add each target word's most attended source word to each JSON hypothesis.");
  table
      .add_path("save_attention", options.save_attention,
                "Write the attention weights to this file, in OpenNMT's form.")
      .writes();
  declare(table, options.bleu_tokenize);

  table.section("Search");
  table.add("beam_size", options.search.beam_size, {1, kMaxBeamSize},
            "Hypotheses kept for each sentence. 1 is greedy.");
  table.add("batch_size", options.batch_size, {1, 10000}, "Most sentences translated at once.");
  table.add("max_sent_length", options.search.max_sent_length, {1, 10000}, "Most tokens in a translation.");
  table.add("sort_window", options.sort_window, {1, 10000},
            "Batches that are read ahead and sorted by length, for every four threads, when the input has them ready.");
  table.add("n_best", options.search.n_best, {1, kMaxBeamSize},
            "Translations written for each sentence, best first. At most -beam_size.");
  table.add("length_norm", options.search.length_norm, {0, 10}, "Divide scores by ((5 + length) / 6) to this power.");
  table.add("coverage_norm", options.search.coverage_norm, {0, 100},
            "Weight of the penalty for source tokens that get little attention.");
  table.add("eos_norm", options.search.eos_norm, {0, 100},
            "Unless 0, multiply the log-probability of EOS by this and by source length over target length.");
  table.add("max_num_unks", options.search.max_num_unks, {-1}, "Most <unk> tokens in a translation. -1 sets no limit.");
  table.add("shortlist", options.search.uses_shortlist,
            "Consider only the frequent tokens and the likely translations of each source's tokens. nmt-export stores "
            "the list.");
  table.add("replace_unk", options.replace_unk, "Put the most attended source token in the place of each <unk>.");
  table.add_path("phrase_table", options.phrase_table,
                 "For -replace_unk: lines of source|||target that translate such tokens.");
  declare(table, options.profiler);
  table.unsupported(
      "replace_unk_tagged pre_filter_factor "
      "target_subdict time dump_input_encoding lm_model lm_weight lexical_constraints "
      "placeholder_constraints save_beam_to detokenize_output");
}

void check_options(const TranslateOptions& options, OptionTable& table) {
  if (options.models.empty()) throw UsageError("-model is required");
  if (std::ranges::count(options.targets, "-") > (options.source == "-" ? 0 : 1))
    throw UsageError("-src and -tgt cannot both be standard input");

  if (options.search.n_best > options.search.beam_size) {
    throw UsageError("-n_best {} is more than -beam_size {}", options.search.n_best, options.search.beam_size);
  }
  if (!options.phrase_table.empty() && !options.replace_unk) throw UsageError("-phrase_table needs -replace_unk");
  if ((options.output_attention || options.aligns) && options.output_format != OutputFormat::jsonl) {
    throw UsageError("-output_{} needs -output_format jsonl", options.output_attention ? "attention" : "alignment");
  }
  if (options.save_attention == "-" && options.output == "-")
    throw UsageError("-save_attention and -output name the same file");
  table.warn_unless({"bleu_tokenize"}, !options.targets.empty(), "-tgt");
  table.warn_unless({"profiler_depth"}, options.profiler.enabled(), "-profiler");
  table.warn_unless({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(),
                    "-profiler_trace");
}

}  // namespace nmt
