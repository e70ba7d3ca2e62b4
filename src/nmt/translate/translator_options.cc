#include "nmt/translate/translator_options.h"

#include "nmt/base/errors.h"
#include "nmt/unicode/language_names.h"

namespace nmt {

void declare(OptionTable& table, LoadOptions& options) {
  table.section("Shortlist");
  table.add("shortlist", options.shortlist,
            "Consider only the frequent tokens and the likely translations of each source's tokens. nmt-export stores "
            "the list.");
  table.add_path("target_subdict", options.target_subdict,
                 "Consider only the target tokens that this file lists, one a line.");
  declare(table, options.device);
  table.leave_unset("precision", options.precision_is_set, "The default is int8 for files in int8, and else fp32.");
}

void declare_plain_text(OptionTable& table, CallOptions& options) {
  table.add(
      "split_sentences", options.split_sentences,
      "Translate each sentence of a line apart. The default is true for a model of plain text, which has subwords "
      "and no word features.");
  table.add("protect", options.protect,
            "Copy numbers, addresses, markup, placeholders and what the model cannot spell, and read capitals and "
            "typographic marks as their plain forms. The default is as for -split_sentences.");
  table.add_list(
      "protect_pattern", options.protect_patterns, "regular expressions", [](std::string_view) { return true; },
      "Also protect what these match, in RE2's syntax. It implies -protect.");
}

void declare_output(OptionTable& table, CallOptions& options) {
  table.add("detokenize_output", options.detokenize_output,
            "Undo OpenNMT's tokeniser: join tokens at their joiners, restore their case, and drop their labels.");
  table.add("output_attention", options.output_attention,
            "Add the tokens and their attention weights to each JSON hypothesis.");
  table.add("output_alignment", options.output_alignment,
            "Add each target word's most attended source word to each JSON hypothesis.");
}

void declare_documents(OptionTable& table, CallOptions& options) {
  table.section("Documents");
  declare_plain_text(table, options);
  table.add_text("src_lang", options.source_language, "a language tag such as en or pt-BR", is_language_tag,
                 "The language whose abbreviations end no sentence. The default is the model's, or else English.");
  table.add_text("tgt_lang", options.target_language, "a language tag such as en or pt-BR", is_language_tag,
                 "The language to translate into, for a model that has several.");
  table.add_path("glossary", options.glossary,
                 "A table of source terms and their targets, as TSV or CSV. Each target takes its source's place.");
}

void declare_search(OptionTable& table, CallOptions& options) {
  table.section("Search");
  table.add("beam_size", options.search.beam_size, {1, kMaxBeamSize},
            "Hypotheses kept for each sentence. 1 is greedy.");
  table.add("batch_size", options.batch_size, {1, 10000}, "Most sentences translated at once.");
  table.add("max_sent_length", options.search.max_sent_length, {1, 10000}, "Most tokens in a translation.");
  table.add(
      "max_length_ratio", options.max_length_ratio, {0, 1000},
      "A translation also has at most this many tokens for each token of its source. For a model of plain text the "
      "default is about 3, with 10 tokens more. 0 sets no such limit, and leaves loops in.");
  table.add("min_sent_length", options.search.min_sent_length, {1, 10000}, "Fewest tokens in a translation.");
  table.add("block_ngram_repeat", options.search.block_ngram_repeat, {0, 100},
            "Unless 0, no run of this many tokens comes twice in a translation.");
  table.add("n_best", options.search.n_best, {1, kMaxBeamSize},
            "Translations written for each sentence, best first. At most -beam_size, unless they are samples.");
  table.add("length_ratio", options.search.length_ratio, {0, 100},
            "Favour translations that have this many tokens for each token of their source. A shorter one loses 1 of "
            "its log-probability for each that it lacks.");
  table.add("length_norm", options.search.length_norm, {0, 10}, "Divide scores by ((5 + length) / 6) to this power.");
  table.add("coverage_norm", options.search.coverage_norm, {0, 100},
            "Weight of the penalty for source tokens that get little attention.");
  table.add("eos_norm", options.search.eos_norm, {0, 100},
            "Unless 0, multiply the log-probability of EOS by this and by source length over target length.");
  Option& unknowns = table.add("max_num_unks", options.search.max_num_unks, {-1},
                               "Most <unk> tokens in a translation. -1 or inf sets no limit.");
  unknowns.parse = [parse = unknowns.parse](std::string_view text) { return parse(text == "inf" ? "-1" : text); };
  table.add("replace_unk", options.replace_unk, "Put the most attended source token in the place of each <unk>.");
  table.add_path("phrase_table", options.phrase_table,
                 "For -replace_unk: lines of source|||target that translate such tokens.");
  table.add("lexical_constraints", options.lexical_constraints, "Use -phrase_table as the -glossary.");

  table.section("Sampling");
  table.add("sampling_topk", options.search.sampling_topk, {1, kMaxBeamSize},
            "Above 1, draw each token from so many of the likeliest, in place of the beam search.");
  table.add("sampling_temperature", options.search.sampling_temperature, {0.001, 1000},
            "Divide the log-probabilities by this before a draw.");
  table.add("seed", options.search.seed, {0}, "With a line's number, it decides the samples.");
  table.add("mbr", options.search.mbr, {0, kMaxBeamSize},
            "Minimum Bayes risk: draw this many samples, and take the one that agrees best with the others in chrF and "
            "BLEU. 0 takes the beam search.");

  CallOptions::Given& given = options.given;
  table.leave_unset("beam_size", given.beam_size, "The default is the model's search, or else 5.");
  table.leave_unset("length_ratio", given.length_ratio, "The default is the model's, or else 0.");
  table.leave_unset("block_ngram_repeat", given.block_ngram_repeat, "The default is the model's, or else 0.");
  table.leave_unset("mbr", given.mbr, "The default is the model's, or else 0.");
}

void check_results(const SearchOptions& search) {
  if (search.n_best > search.width())
    throw UsageError("-n_best {} is more than -{} {}", search.n_best, search.mbr > 0 ? "mbr" : "beam_size",
                     search.width());
  if (search.samples()) return;
  if (search.seed != SearchOptions().seed) throw UsageError("-seed {} needs -sampling_topk or -mbr", search.seed);
  if (search.sampling_temperature != 1)
    throw UsageError("-sampling_temperature {} needs -sampling_topk or -mbr", search.sampling_temperature);
}

void check_search(const CallOptions& options, const OptionTable& table) {
  const SearchOptions& search = options.search;
  // Where the flags leave the kind of search to the model, Translator::prepare checks these.
  if (options.given.beam_size || options.given.mbr) check_results(search);
  if (search.min_sent_length > search.max_sent_length)
    throw UsageError("-min_sent_length {} is more than -max_sent_length {}", search.min_sent_length,
                     search.max_sent_length);

  // A saved configuration may have the usual beam, which asks for nothing.
  table.needs({"beam_size"},
              !search.samples() || search.beam_size == 1 || search.beam_size == SearchOptions().beam_size,
              search.mbr > 0 ? "a beam search, and not -mbr" : "a beam search, and not -sampling_topk");
  if (!options.phrase_table.empty() && !options.replace_unk && !options.lexical_constraints)
    throw UsageError("-phrase_table needs -replace_unk or -lexical_constraints");
  table.needs({"lexical_constraints"}, !options.phrase_table.empty() && options.glossary.empty(),
              "-phrase_table, and no -glossary");
}

void check_options(const CallOptions& options, const OptionTable& table) {
  check_search(options, table);
  table.needs({"src_lang"}, options.split_sentences != false, "-split_sentences");
  table.needs({"detokenize_output"}, options.split_sentences != true && !options.protects(),
              "tokenised lines, without -split_sentences or -protect");
  table.needs({"output_attention", "output_alignment"}, !options.html, "lines of text, and not HTML");
  table.needs({"output_alignment"}, !options.detokenize_output, "the model's own words, without -detokenize_output");
}

void check_options(const LoadOptions& options, OptionTable& table) {
  table.needs({"target_subdict"}, !options.shortlist, "a search without -shortlist");
  warn_of_idle_options(options.device, table);
}

TranslatorFlags::TranslatorFlags(const Named& flags) {
  declare_output(table, call);
  declare_documents(table, call);
  declare_search(table, call);
  table.add("html", call.html, "");
  table.add_paths("model", load.models, "");
  declare(table, load);
  for (const auto& [name, values] : flags) table.give(name, values);
  check_options(load, table);
  check_options(call, table);
}

}  // namespace nmt
