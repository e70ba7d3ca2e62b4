#include "nmt/options/opennmt_flags.h"

#include <array>
#include <map>

#include "nmt/base/errors.h"
#include "nmt/base/flag_suggestions.h"
#include "nmt/base/numbers.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

struct Synonym {
  std::string_view name;
  const char* option;
  const char* value = nullptr;  // A switch stands for this value. Any other synonym passes its own on.
};

constexpr std::array<Synonym, 7> kSynonyms{{{"brnn", "encoder_type", "brnn"},
                                            {"dbrnn", "encoder_type", "dbrnn"},
                                            {"pdbrnn", "encoder_type", "pdbrnn"},
                                            {"disable_logs", "log_level", "NONE"},
                                            {"models", "model"},
                                            {"force", "overwrite", "true"},
                                            {"output_model", "output"}}};

// Returns OpenNMT's default for a flag that we lack. Those that are not listed are off, 0 or empty.
std::string_view default_of(std::string_view name) {
  static const std::map<std::string_view, std::string_view> defaults{{"async_parallel_minbatch", "1000"},
                                                                     {"attention", "global"},
                                                                     {"beam_size", "5"},
                                                                     {"cnn_kernel", "3"},
                                                                     {"cnn_layers", "2"},
                                                                     {"cnn_size", "500"},
                                                                     {"data_type", "bitext"},
                                                                     {"exp_host", "127.0.0.1"},
                                                                     {"exp_port", "8889"},
                                                                     {"lm_weight", "0.1"},
                                                                     {"max_num_unks", "inf"},
                                                                     {"max_pos", "50"},
                                                                     {"max_sent_length", "250"},
                                                                     {"model_type", "seq2seq"},
                                                                     {"n_best", "1"},
                                                                     {"pre_filter_factor", "1"},
                                                                     {"preprocess_pthreads", "4"},
                                                                     {"report_progress_every", "100000"},
                                                                     {"sample_perplexity_init", "15"},
                                                                     {"sample_perplexity_max", "-1.5"},
                                                                     {"scheduled_sampling", "1"},
                                                                     {"scheduled_sampling_decay_type", "linear"},
                                                                     {"scheduled_sampling_scope", "token"},
                                                                     {"seq_length", "50"},
                                                                     {"shuffle", "true"},
                                                                     {"sort", "true"},
                                                                     {"start_iteration", "1"},
                                                                     {"use_pos_emb", "true"},
                                                                     {"vocab_size", "50000"},
                                                                     {"tok_bpe_BOT_marker", "<w>"},
                                                                     {"tok_bpe_EOT_marker", "</w>"},
                                                                     {"tok_bpe_mode", "suffix"},
                                                                     {"tok_joiner", "\uffed"},
                                                                     {"tok_mode", "space"}};
  std::string key(name);
  if (key.starts_with("tok_src_") || key.starts_with("tok_tgt_")) key.erase(key.find('_'), 4);
  const auto found = defaults.find(key);
  return found == defaults.end() ? "" : found->second;
}

bool means_same(std::string_view a, std::string_view b) {
  const auto as_number = [](std::string_view text) -> std::optional<double> {
    if (const std::optional<bool> is_on = boolean_in(text)) return *is_on ? 1 : 0;
    return text.empty() ? 0.0 : number_in<double>(text);
  };
  return a == b || (as_number(a) && as_number(a) == as_number(b));
}

std::string advice_for(std::string_view name, const OptionTable& table) {
  if (name.starts_with("tok_"))
    return ". Tokenise the text first, as the pyonmttok package does, or use -subword_vocab_size in training";
  if (name == "sample_vocab" || name == "sample_tgt_vocab") return ". -sampled_softmax serves the same purpose";
  if (name.starts_with("gsample")) return ". See -sample and -corpus_weights of nmt-train";
  return name.starts_with("async_parallel") ? ". Several GPUs train in step, under mpirun" : did_you_mean(name, table);
}

void give_synonym(const Synonym& synonym, const Texts& values, const Origin& origin, OptionTable& table) {
  const Option& option = table.find(synonym.option);
  const bool is_switch = synonym.value != nullptr;
  if (is_switch && means_same(to_text(values), "false")) return;
  if (is_switch && !means_same(to_text(values), "true"))
    throw UsageError("-{} takes true or false, not '{}'", synonym.name, to_text(values));
  if (origin.source < option.origin.source) return;
  Texts meant = is_switch ? Texts{synonym.value} : values;
  if (option.is_list() && values.size() == 1) {
    const std::vector<std::string_view> items = split_at(values[0], ',');
    meant.assign(items.begin(), items.end());
  }
  // A saved configuration has the option too, at its default.
  if ((origin.source == Source::command_line ? option.is_given() : option.is_changed()) && option.texts() != meant)
    throw UsageError("-{} contradicts -{} {}", synonym.name, option.name, to_text(option.value()));
  table.give(option.name, meant, origin);
}

}  // namespace

void give_opennmt_flag(std::string_view name, const Texts& values, const Origin& origin, OptionTable& table) {
  if (!table.note_unsupported(name)) {
    if (origin.source == Source::command_line) throw UsageError("-{} is given twice", name);
    return;  // The command line beats the file.
  }
  const auto* const synonym = std::ranges::find(kSynonyms, name, &Synonym::name);
  // A switch alone turns its default over.
  const Texts given = !values.empty() ? values : Texts{default_of(name) == "true" ? "false" : "true"};
  if (synonym != kSynonyms.end()) {
    if (values.empty() && synonym->value == nullptr) throw UsageError("-{} needs a value", name);
    return give_synonym(*synonym, given, origin, table);
  }
  if (!values.empty() && means_same(to_text(values), default_of(name))) return;
  // These change no result in OpenNMT either.
  if (name == "gpuid" || name == "preprocess_pthreads" || name == "report_progress_every" || name == "report_every") {
    return table.warn(fmt::format("-{} is not needed, and has no effect", name));
  }
  throw UsageError("{}-{} is an OpenNMT option that this program does not have{}", origin.prefix(), name,
                   advice_for(name, table));
}

}  // namespace nmt
