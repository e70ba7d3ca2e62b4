#include "nmt/base/flag_suggestions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "nmt/base/strings.h"

namespace nmt {
namespace {

// Each of our flags stands with its names in OpenNMT-py, fairseq, Marian, Sockeye, CTranslate2 and Transformers. A name
// may recur, and the first flag that a program has is then the one that is meant.
constexpr auto kCounterparts = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"train_src", " src source train train_sets trainpref "},
    {"train_tgt", " tgt target "},
    {"valid_src", " valid dev valid_sets validpref validation_source "},
    {"valid_tgt", " validation_target "},
    {"src_lang", " source_lang "},
    {"tgt_lang", " target_lang "},
    {"subword_vocab_size", " vocab_size dim_vocabs bpe "},
    {"subword_joint", " share_vocab joined_dictionary shared_vocab "},
    {"max_batch_size", " batch_size batch mini_batch max_sentences per_device_train_batch_size "},
    {"max_tokens", " batch_type mini_batch_words "},
    {"accum_count", " update_freq optimizer_delay gradient_accumulation_steps "},
    {"layers", " num_layers n_layers depth "},
    {"enc_layers", " encoder_layers enc_depth "},
    {"dec_layers", " decoder_layers dec_depth "},
    {"rnn_size", " hidden_size hidden hidden_dim dim_rnn d_model "},
    {"word_vec_size", " embedding_size embed_dim emb_size dim_emb "},
    {"share_decoder_embeddings", " tied_embeddings share_decoder_input_output_embed "},
    {"optim", " optimizer optimiser "},
    {"learning_rate", " lr learn_rate initial_learning_rate "},
    {"warmup_steps", " warmup warmup_updates lr_warmup "},
    {"max_grad_norm", " clip clip_norm grad_clip "},
    {"average_decay", " ema ema_decay exponential_smoothing "},
    {"end_epoch", " epochs epoch num_epochs n_epochs max_epoch max_epochs after_epochs num_train_epochs "},
    {"max_steps", " steps train_steps max_update max_updates after_batches "},
    {"early_stopping", " patience "},
    {"valid_every", " valid_steps valid_freq eval_steps validate_interval_updates "},
    {"report_every", " log_interval disp_freq logging_steps "},
    {"save_model", " model output out output_dir save_dir "},
    {"save_every", " save_checkpoint_steps save_steps save_freq save_interval_updates "},
    {"keep_checkpoints", " keep_checkpoint keep_last_epochs save_total_limit "},
    {"train_from", " restore_file pretrained_model finetune_from_model "},
    {"resume", " resume_from_checkpoint "},
    {"profiler", " profile "},
    {"gpuid", " gpu gpus gpu_ranks device devices device_id cuda "},
    {"precision", " dtype fp16 bf16 amp int8 compute_type quantization "},
    {"threads", " cpu_threads num_threads intra_threads workers "},
    {"model", " m checkpoint path model_path "},
    {"src", " i input source "},
    {"tgt", " ref reference target "},
    {"output", " o out "},
    {"beam_size", " beam num_beams "},
    {"n_best", " nbest num_hypotheses num_return_sequences "},
    {"max_sent_length", " max_length max_len max_decoding_length max_new_tokens "},
    {"length_norm", " lenpen length_penalty alpha normalize "},
    {"batch_size", " batch mini_batch max_batch_size "},
});

// Other toolkits join words with hyphens too.
std::string in_our_spelling(std::string_view name) {
  std::string ours = lower_ascii(name);
  std::ranges::replace(ours, '-', '_');
  return ours;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

const Option* counterpart_of(std::string_view foreign_name, const OptionTable& table) {
  const std::string name = in_our_spelling(foreign_name);
  if (table.has(name)) return &table.find(name);
  for (const auto& [ours, theirs] : kCounterparts) {
    if (is_listed(name, theirs) && table.has(ours)) return &table.find(ours);
  }
  return nullptr;
}

std::string did_you_mean(std::string_view name, const OptionTable& table) {
  // The meaning comes along, since it may differ: -gpuid counts from 1, for one.
  if (const Option* option = counterpart_of(name, table))
    return fmt::format(". Did you mean -{}? {}", option->name, option->help);
  if (table.is_unsupported(name)) return "";
  const auto distance = [typed = in_our_spelling(name)](const Option& option) {
    return edit_distance(typed, option.name);
  };
  const Option& nearest = *std::ranges::min_element(table.options(), {}, distance);
  return distance(nearest) > 1 + name.size() / 4 ? "" : fmt::format(". Did you mean -{}?", nearest.name);
}

}  // namespace nmt
