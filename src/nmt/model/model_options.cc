#include "nmt/model/model_options.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nmt/base/errors.h"
#include "nmt/base/option_table.h"
#include "nmt/text/vocabularies.h"

namespace nmt {
namespace {

constexpr int kMaxSize = 16384;

std::vector<int> fit_sizes(std::vector<int> sizes, const std::vector<int>& vocabularies, const ModelOptions& options,
                           std::string_view flag) {
  const bool sums = options.feat_merge == Merge::sum;
  while (sizes.size() < vocabularies.size()) {
    const auto by_power =
        static_cast<int>(std::min<double>(std::pow(vocabularies[sizes.size()], options.feat_vec_exponent), kMaxSize));
    sizes.push_back(sums ? options.feat_vec_size : by_power);
  }
  sizes.resize(vocabularies.size());
  if (sums && std::adjacent_find(sizes.begin() + 1, sizes.end(), std::not_equal_to{}) != sizes.end()) {
    throw UsageError("-feat_merge sum needs features of one size, but -{} and -feat_vec_size give them {}", flag,
                     fmt::join(sizes.begin() + 1, sizes.end(), ", "));
  }
  return sizes;
}

int label_columns(const std::vector<int>& sizes, Merge merge) {
  return merge == Merge::sum && sizes.size() > 1 ? sizes[1] : std::reduce(sizes.begin() + 1, sizes.end());
}

// Rewrites the options so that each architecture has one spelling.
void normalize(ModelOptions& options) {
  options.src_word_vec_size[0] = options.source_vector_size();
  options.tgt_word_vec_size[0] = options.target_vector_size();
  options.word_vec_size = 0;
  if (!options.merges_by_option()) options.brnn_merge = Merge::sum;
  options.enc_layers = options.encoder_layers();
  options.dec_layers = options.decoder_layers();
  options.layers = 1;
  options.dropout = 0;
  options.dropout_type = DropoutType::naive;
  options.dropout_input = options.fix_word_vecs_enc = options.fix_word_vecs_dec = false;
}

}  // namespace

VocabularySizes::VocabularySizes(const Vocabularies& vocabularies)
    : source(vocabularies.sizes(0)), target(vocabularies.sizes(1)) {}

ModelOptions ModelOptions::fitted_to(const VocabularySizes& sizes) const {
  ModelOptions fitted = *this;
  fitted.src_word_vec_size = fit_sizes(src_word_vec_size, sizes.source, *this, "src_word_vec_size");
  fitted.tgt_word_vec_size = fit_sizes(tgt_word_vec_size, sizes.target, *this, "tgt_word_vec_size");
  return fitted;
}

int ModelOptions::encoder_input_size(int layer) const {
  if (layer == 0) return source_vector_size() + label_columns(src_word_vec_size, feat_merge);
  return (shortens_source() && pdbrnn_merge == Merge::concat ? pdbrnn_reduction : 1) * encoder_output_size();
}

int ModelOptions::decoder_input_size(int layer) const {
  if (layer > 0) return rnn_size;
  return target_vector_size() + label_columns(tgt_word_vec_size, feat_merge) + (input_feed ? rnn_size : 0);
}

void declare(OptionTable& table, ModelOptions& options) {
  using enum Restart;
  table.section("Model", on_train_from);
  table.add("layers", options.layers, {1, 64}, "Layers in the encoder, and in the decoder.");
  table.add("enc_layers", options.enc_layers, {0, 64}, "Unless 0, it overrides -layers for the encoder.");
  table.add("dec_layers", options.dec_layers, {0, 64}, "Unless 0, it overrides -layers for the decoder.");
  table.add_choice("rnn_type", options.rnn_type, {"LSTM", "GRU"}, "The recurrent cell.");
  table.add("rnn_size", options.rnn_size, {1, kMaxSize}, "Units in each layer.");
  table.add("word_vec_size", options.word_vec_size, {0, kMaxSize},
            "Size of the word vectors on both sides. Unless 0, it overrides the next two.");
  table
      .add("src_word_vec_size", options.src_word_vec_size, {1, kMaxSize},
           "Size of the source word vectors, and then perhaps of each feature's.")
      .never_empty();
  table
      .add("tgt_word_vec_size", options.tgt_word_vec_size, {1, kMaxSize},
           "Size of the target word vectors, and then perhaps of each feature's.")
      .never_empty();
  table.add_choice("feat_merge", options.feat_merge, {"sum", "concat"},
                   "How the vectors of a word's labels merge. The result goes beside the word's vector.");
  table.add("feat_vec_size", options.feat_vec_size, {1, kMaxSize}, "Size of the labels' vectors with -feat_merge sum.");
  table.add("feat_vec_exponent", options.feat_vec_exponent, {0, 2},
            "With -feat_merge concat, a feature's vectors have its vocabulary's size to this power.");
  table
      .add_choice("encoder_type", options.encoder_type, {"rnn", "brnn", "dbrnn", "pdbrnn", "gnmt"},
                  "rnn reads left to right. brnn adds a second stack that reads right to left. dbrnn merges the two "
                  "after every layer, and pdbrnn also shortens the sentence between layers. gnmt has two directions in "
                  "its first layer only, and residual connections.")
      .lacks({"cnn"});
  table.add("pdbrnn_reduction", options.pdbrnn_reduction, {1, 64},
            "Between two layers of pdbrnn, so many neighbours become one position.");
  table.add_choice("pdbrnn_merge", options.pdbrnn_merge, {"sum", "concat"}, "How those neighbours merge.");
  table.add_choice("brnn_merge", options.brnn_merge, {"sum", "concat"},
                   "How two directions merge. With concat, each has half of -rnn_size.");
  table.add_choice("bridge", options.bridge, {"copy", "dense", "dense_nonlinear", "none"},
                   "How the decoder's first state comes from the encoder's last.");
  table.add("residual", options.residual,
            "Add each layer's input to its output, between layers where the sizes agree.");
  table.add("input_feed", options.input_feed, "Give the decoder its previous output beside each word.");
  table.add_choice("global_attention", options.global_attention, {"general", "dot", "concat"},
                   "How attention scores a source word.");
  table.add("share_decoder_embeddings", options.share_decoder_embeddings,
            "Use the target word vectors as the generator's weights. Their size must be -rnn_size.");
  table.add("dropout", options.dropout, {0, 1, true}, "Dropout probability between layers and after attention.");
  table.add_choice("dropout_type", options.dropout_type, {"naive", "variational", "by_word"},
                   "variational keeps a sentence's masks over time, and masks the recurrent connections too. "
                   "by_word is naive, but -dropout_input gives each word one mask in an update, which is faster.");
  table.add("dropout_input", options.dropout_input, "Apply dropout to each first layer's input too.");
  table.add("fix_word_vecs_enc", options.fix_word_vecs_enc, "Do not train the source word vectors.").fix(on_continue);
  table.add("fix_word_vecs_dec", options.fix_word_vecs_dec, "Do not train the target word vectors.").fix(on_continue);
}

void check_options(const ModelOptions& options) {
  if (options.concatenates(0) && options.rnn_size % 2 != 0) {
    throw UsageError("{} gives each direction half of -rnn_size, which must be even, not {}",
                     options.merges_by_option() ? "-brnn_merge concat" : "-encoder_type gnmt", options.rnn_size);
  }
  if (options.encoder_type == EncoderType::gnmt && options.encoder_layers() < 2)
    throw UsageError("-encoder_type gnmt needs 2 -layers or more");
  if (options.bridge == BridgeType::copy && options.encoder_layers() != options.decoder_layers()) {
    throw UsageError("-bridge copy needs -enc_layers and -dec_layers to agree, but they are {} and {}",
                     options.encoder_layers(), options.decoder_layers());
  }
  if (options.share_decoder_embeddings && options.target_vector_size() != options.rnn_size) {
    throw UsageError(
        "-share_decoder_embeddings needs -tgt_word_vec_size and -rnn_size to agree, but they are {} and {}",
        options.target_vector_size(), options.rnn_size);
  }
  if (options.share_decoder_embeddings && options.fix_word_vecs_dec) {
    throw UsageError("-share_decoder_embeddings trains the vectors that -fix_word_vecs_dec fixes");
  }
}

std::vector<std::string> architecture_differences(ModelOptions wanted, ModelOptions stored) {
  OptionTable wanted_table;
  OptionTable stored_table;
  const bool by_layers = wanted.enc_layers == 0 && wanted.dec_layers == 0;
  normalize(wanted);
  normalize(stored);
  declare(wanted_table, wanted);
  declare(stored_table, stored);
  std::vector<std::string> differences;
  for (const Option& option : wanted_table.options()) {
    const OptionValue had = stored_table.find(option.name).value();
    if (option.value() == had) continue;
    differences.push_back(fmt::format("-{} {} (it has {})",
                                      by_layers && option.name.ends_with("_layers") ? "layers" : option.name,
                                      to_text(option.value()), to_text(had)));
  }
  differences.erase(std::unique(differences.begin(), differences.end()), differences.end());
  return differences;
}

}  // namespace nmt
