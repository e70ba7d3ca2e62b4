#include "nmt/programs/translate/translate_options.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/base/torch_names.h"
#include "nmt/data/text_options.h"

namespace nmt {
namespace {

void declare_files(OptionTable& table, TranslateOptions& options) {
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
  table.add_choice("input_format", options.input_format, {"text", "jsonl"},
                   "With jsonl, each line is a JSON object with a text, and perhaps a prefix, terms and an id. The "
                   "output is then jsonl too.");
  table.add_choice("output_format", options.output_format, {"text", "jsonl"},
                   "text is the translation alone. jsonl is a JSON object with the scores too.");

  table.add("detokenize_output", options.detokenize_output,
            "Undo OpenNMT's tokeniser: join tokens at their joiners, restore their case, and drop their labels.");
  table.add("output_attention", options.output_attention,
            "Add the tokens and their attention weights to each JSON hypothesis.");
  table.add("output_alignment", options.aligns,
            "Add each target word's most attended source word to each JSON hypothesis.");
  table
      .add_path("save_attention", options.save_attention,
                "Write the attention weights to this file, in OpenNMT's form.")
      .writes();
}

void declare_scores(OptionTable& table, TranslateOptions& options) {
  table.section("Scores");
  table.add("score_only", options.score_only,
            "Do not search. Write the log-probability and the token count of each line of -tgt.");
  declare(table, options.bleu_tokenize);
  table
      .add_path("save_metrics", options.save_metrics,
                "Write BLEU, chrF and the perplexity of -tgt to this file, as JSON.")
      .writes();
  table.add("time", options.time, "Log the mean real, user and system time of a line, as OpenNMT does.");
  table.add("log_sentences", options.log_sentences,
            "Log the SENT, GOLD and PRED lines of each sentence. The closing scores are logged either way.");
}

void declare_documents(OptionTable& table, TranslateOptions& options) {
  table.section("Documents");
  table.add("split_sentences", options.split_sentences,
            "Translate each sentence of a line apart, and join them with the line's own spacing.");
  table.add_text("src_lang", options.source_language, "a language tag such as en or pt-BR", is_language_tag,
                 "The language whose abbreviations end no sentence. The default is the model's, or else English.");
  table.add("protect", options.protect,
            "Copy URLs, e-mail addresses, tags, format placeholders and characters that the model cannot spell.");
  table.add_list(
      "protect_pattern", options.protect_patterns, "regular expressions", [](std::string_view) { return true; },
      "Also protect what these match, in RE2's syntax. It implies -protect.");
  table.add_path(
      "glossary", options.glossary_file,
      "Lines of a source term, a tab and its target. The translation of a sentence with the source holds the target.");
  table.add_path("target_prefix", options.target_prefix,
                 "Each translation begins with its line of this file, which may be blank.");
}

void declare_search(OptionTable& table, TranslateOptions& options) {
  table.section("Search");
  table.add("beam_size", options.search.beam_size, {1, kMaxBeamSize},
            "Hypotheses kept for each sentence. 1 is greedy.");
  table.add("batch_size", options.batch_size, {1, 10000}, "Most sentences translated at once.");
  table.add("max_sent_length", options.search.max_sent_length, {1, 10000}, "Most tokens in a translation.");
  table.add("max_length_ratio", options.search.max_length_ratio, {0, 1000},
            "Unless 0, a translation also has at most this many tokens for each token of its source.");
  table.add("min_sent_length", options.search.min_sent_length, {1, 10000}, "Fewest tokens in a translation.");
  table.add("block_ngram_repeat", options.search.block_ngram_repeat, {0, 100},
            "Unless 0, no run of this many tokens comes twice in a translation.");
  table.add("sort_window", options.sort_window, {1, 10000},
            "Batches that are read ahead and sorted by length, for every four threads, when the input has them ready.");
  table.add("n_best", options.search.n_best, {1, kMaxBeamSize},
            "Translations written for each sentence, best first. At most -beam_size, unless they are samples.");
  table.add("length_norm", options.search.length_norm, {0, 10}, "Divide scores by ((5 + length) / 6) to this power.");
  table.add("coverage_norm", options.search.coverage_norm, {0, 100},
            "Weight of the penalty for source tokens that get little attention.");
  table.add("eos_norm", options.search.eos_norm, {0, 100},
            "Unless 0, multiply the log-probability of EOS by this and by source length over target length.");
  Option& unknowns = table.add("max_num_unks", options.search.max_num_unks, {-1},
                               "Most <unk> tokens in a translation. -1 or inf sets no limit.");
  unknowns.parse = [parse = unknowns.parse](std::string_view text) { return parse(text == "inf" ? "-1" : text); };
  table.add("shortlist", options.search.uses_shortlist,
            "Consider only the frequent tokens and the likely translations of each source's tokens. nmt-export stores "
            "the list.");
  table.add("replace_unk", options.replace_unk, "Put the most attended source token in the place of each <unk>.");
  table.add_path("phrase_table", options.phrase_table,
                 "For -replace_unk: lines of source|||target that translate such tokens.");
  table.add("lexical_constraints", options.lexical_constraints, "Use -phrase_table as the -glossary.");
  table.add_path("target_subdict", options.target_subdict,
                 "Consider only the target tokens that this file lists, one a line.");

  table.section("Sampling");
  table.add("sampling_topk", options.search.sampling_topk, {1, kMaxBeamSize},
            "Above 1, draw each token from so many of the likeliest, in place of the beam search.");
  table.add("sampling_temperature", options.search.sampling_temperature, {0.001, 1000},
            "Divide the log-probabilities by this before a draw.");
  table.add("seed", options.search.seed, {0}, "With a line's number, it decides the samples.");
}

void check_search(const SearchOptions& search, const OptionTable& table) {
  if (search.n_best > search.beam_size && !search.samples())
    throw UsageError("-n_best {} is more than -beam_size {}", search.n_best, search.beam_size);
  if (search.min_sent_length > search.max_sent_length)
    throw UsageError("-min_sent_length {} is more than -max_sent_length {}", search.min_sent_length,
                     search.max_sent_length);
  table.needs({"sampling_temperature", "seed"}, search.samples(), "-sampling_topk");
  table.needs({"beam_size"}, !search.samples() || search.beam_size == 1, "a beam search, and not -sampling_topk");
}

void check_documents(const TranslateOptions& options, const OptionTable& table) {
  table.needs({"src_lang"}, options.split_sentences, "-split_sentences");
  table.needs({"output_attention", "output_alignment", "save_attention"}, !options.split_sentences && !options.protect,
              "lines that the model reads whole, without -split_sentences or -protect");
  table.needs({"detokenize_output"}, !options.split_sentences && !options.protect,
              "tokenised lines, without -split_sentences or -protect");
  table.needs({"output_alignment"}, !options.detokenize_output, "the model's own words, without -detokenize_output");
  table.needs({"target_prefix"}, options.input_format == LineFormat::text,
              "-input_format text. A JSON request has its own prefix");
  if (options.input_format == LineFormat::jsonl && options.output_format == LineFormat::text)
    throw UsageError("-input_format jsonl needs -output_format jsonl, which can hold errors and line ends");
}

void check_scores(const TranslateOptions& options, const OptionTable& table) {
  table.needs({"score_only", "save_metrics"}, !options.targets.empty(), "-tgt");
  table.needs({"output_attention", "output_alignment",  "save_attention",
               "bleu_tokenize",    "detokenize_output", "split_sentences",
               "protect",          "protect_pattern",   "glossary",
               "target_prefix",    "beam_size",         "max_sent_length",
               "max_length_ratio", "min_sent_length",   "block_ngram_repeat",
               "n_best",           "length_norm",       "coverage_norm",
               "eos_norm",         "max_num_unks",      "shortlist",
               "replace_unk",      "sampling_topk",     "lexical_constraints",
               "target_subdict"},
              !options.score_only, "a search, and not -score_only");
  if (options.score_only && options.targets.size() > 1) throw UsageError("-score_only scores one file of -tgt");
}

}  // namespace

void declare(OptionTable& table, TranslateOptions& options) {
  declare_files(table, options);
  declare_scores(table, options);
  declare_documents(table, options);
  declare_search(table, options);
  declare(table, options.profiler);
  table.unsupported(
      "lm_model lm_weight replace_unk_tagged limit_lexical_constraints placeholder_constraints pre_filter_factor "
      "dump_input_encoding save_beam_to");
}

void resolve_options(TranslateOptions& options, OptionTable& table) {
  options.protect = options.protect || !options.protect_patterns.empty();
  if (!table.find("output_format").given) options.output_format = options.input_format;
  options.search.keeps_attention = options.output_attention || !options.save_attention.empty();
  if (options.protect) options.protection = std::make_shared<SpanFinder>(options.protect_patterns);

  if (options.models.empty()) throw UsageError("-model is required");
  if (options.source == "-" && std::ranges::count(options.targets, "-") > 0)
    throw UsageError("-src and -tgt cannot both be standard input");
  Texts inputs = options.targets;
  inputs.insert(inputs.end(), {options.source, options.target_prefix, options.glossary_file, options.target_subdict});
  if (std::ranges::count(inputs, "-") > 1) throw UsageError("only one of the files can be standard input (-)");
  check_scores(options, table);
  check_search(options.search, table);
  check_documents(options, table);
  if (!options.phrase_table.empty() && !options.replace_unk && !options.lexical_constraints)
    throw UsageError("-phrase_table needs -replace_unk or -lexical_constraints");
  table.needs({"lexical_constraints"}, !options.phrase_table.empty() && options.glossary_file.empty(),
              "-phrase_table, and no -glossary");
  table.needs({"target_subdict"}, !options.search.uses_shortlist, "a search without -shortlist");
  for (std::string& model : options.models) model = resolve_torch_name(model, ".safetensors");
  if ((options.output_attention || options.aligns) && options.output_format != LineFormat::jsonl) {
    throw UsageError("-output_{} needs -output_format jsonl", options.output_attention ? "attention" : "alignment");
  }
  if (options.save_attention == "-" && options.output == "-")
    throw UsageError("-save_attention and -output name the same file");
  if (options.save_metrics == "-" && (options.output == "-" || options.save_attention == "-"))
    throw UsageError("-save_metrics and another output are both standard output");
  table.warn_unless({"bleu_tokenize"}, !options.targets.empty(), "-tgt");
  table.warn_unless({"profiler_depth"}, options.profiler.enabled(), "-profiler");
  table.warn_unless({"profiler_trace_skip", "profiler_trace_steps"}, !options.profiler.trace.empty(),
                    "-profiler_trace");
}

void check_model_options(const ModelFiles& files, const OptionTable& table) {
  table.needs({"replace_unk", "coverage_norm", "output_attention", "output_alignment", "save_attention", "protect",
               "protect_pattern"},
              files.attends_to_tokens(),
              "an attention weight for each source word, which -encoder_type pdbrnn has not");
}

}  // namespace nmt
