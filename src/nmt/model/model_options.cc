#include "nmt/model/model_options.h"

#include <fmt/format.h>

#include "nmt/options/option_table.h"

namespace nmt {
namespace {

// The one spelling of an architecture.
void normalize(ModelOptions& options) {
  options.src_word_vec_size = options.source_vector_size();
  options.tgt_word_vec_size = options.target_vector_size();
  options.word_vec_size = 0;
  if (options.directions() == 1) options.brnn_merge = Merge::sum;
  options.dropout = 0;
}

}  // namespace

void declare(OptionTable& table, ModelOptions& options) {
  constexpr int kMaxSize = 16384;
  table.section("Model");
  table.add("layers", options.layers, {1, 64}, "LSTM layers in the encoder, and in the decoder.");
  table.add("rnn_size", options.rnn_size, {1, kMaxSize}, "Units in each layer.");
  table.add("word_vec_size", options.word_vec_size, {0, kMaxSize},
            "Size of the word vectors on both sides. Unless 0, it overrides the next two.");
  table.add("src_word_vec_size", options.src_word_vec_size, {1, kMaxSize}, "Size of the source word vectors.");
  table.add("tgt_word_vec_size", options.tgt_word_vec_size, {1, kMaxSize}, "Size of the target word vectors.");
  table.add_choice("encoder_type", options.encoder_type, {"rnn", "dbrnn"},
                   "rnn reads left to right. dbrnn reads both ways, and merges the directions after every layer.");
  table.add_choice("brnn_merge", options.brnn_merge, {"sum", "concat"},
                   "How two directions merge. With concat, each has half of -rnn_size.");
  table.add("dropout", options.dropout, {0, 1, true}, "Share of units dropped between layers and after attention.");
}

std::vector<std::string> architecture_differences(ModelOptions wanted, ModelOptions stored) {
  OptionTable wanted_table;
  OptionTable stored_table;
  normalize(wanted);
  normalize(stored);
  declare(wanted_table, wanted);
  declare(stored_table, stored);
  std::vector<std::string> differences;
  for (const Option& option : wanted_table.options()) {
    const OptionValue had = stored_table.find(option.name).value();
    if (option.value() == had) continue;
    differences.push_back(fmt::format("-{} {} (it has {})", option.name, to_text(option.value()), to_text(had)));
  }
  return differences;
}

}  // namespace nmt
