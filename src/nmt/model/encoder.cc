#include "nmt/model/encoder.h"

#include <utility>

#include "nmt/model/stepped_rnn.h"

namespace nmt {

// The names are those of nn.LSTM or nn.GRU: a module for each stack of brnn, and otherwise one that is bidirectional.
Encoder::Parameters::Parameters(const ParameterList::Module& module, const ModelOptions& options,
                                std::span<const int> vocabulary_sizes)
    : input(module,
            Embedding::declare(module.child("embedding"), vocabulary_sizes[0], options.source_vector_size(),
                               options.fix_word_vecs_enc),
            vocabulary_sizes, options.src_word_vec_size),
      layers(options.encoder_layers()) {
  for (int layer = 0; layer < options.encoder_layers(); ++layer) {
    for (int direction = 0; direction < options.directions(layer); ++direction) {
      const bool own_stack = direction == 1 && options.encoder_stacks() == 2;
      layers[layer].emplace_back(module.child(own_stack ? "rnn_reverse" : "rnn"),
                                 "_l" + std::to_string(layer) + (direction == 0 || own_stack ? "" : "_reverse"),
                                 options.rnn_type, options.encoder_input_size(layer), options.direction_size(layer));
    }
  }
}

Encoder::Encoder(const ExecutionContext& context, ModelOptions options, const Parameters& parameters, Extent extent)
    : context_(context),
      options_(std::move(options)),
      input_(context, parameters.input, options_.feat_merge, extent.rows),
      layers_(options_.encoder_layers()) {
  levels_.emplace_back(context, options_, extent, input_.size(), nullptr);
  for (int layer = 0; layer < options_.encoder_layers(); ++layer) {
    if (layer > 0 && options_.shortens_source()) {
      // A back end that pads may round a level's steps up again.
      if (!context.backend.traits().pads_sequences) extent = reduced(extent, options_.pdbrnn_reduction);
      levels_.emplace_back(context, options_, extent, options_.encoder_input_size(layer), &levels_.back());
    }
    for (int d = 0; d < options_.directions(layer); ++d) {
      layers_[layer].push_back(make_rnn_pass(context, top(), parameters.layers[layer][d],
                                             recurrent_dropout(encoder_dropout(layer, d)),
                                             layer == 0 ? input_.deciding_words() : 0));
    }
  }
  output_.output = context.workspace.operand(extent.rows, options_.rnn_size);
  gradient_.output = context.training_matrix(extent.rows, options_.rnn_size);
  output_.state = context.workspace.operand(extent.width, options_.encoder_layers() * options_.state_size());
  gradient_.state = context.training_matrix(extent.width, output_.state.cols);
  token_rows_ = context.workspace.indices(extent.rows);
  output_rows_ = context.workspace.indices(extent.rows);
}

void Encoder::prepare(const Batch& batch, const DropoutSeed& dropout) {
  for (EncoderLevel& one : levels_) one.prepare(batch, dropout);
  token_rows_.upload(top().rows_by_sentence());
  if (context_.training()) {
    const std::vector<std::int32_t> starts = sentence_starts();
    output_rows_.upload(top().by_row(kNoIndex, [&](int s, int step) { return starts[s] + step; }));
  }
  input_.prepare(
      level(0).sequences(), [&](int s, int step) { return batch[s].source[step]; },
      [&](int s, int step, int feature) { return batch[s].labels_of(0, step, input_.features())[feature]; });
  for (int layer = 0; layer < std::ssize(layers_); ++layer) {
    for (const auto& direction : layers_[layer]) direction->prepare(level(layer).sequences().layout());
  }
  SequenceBatch& words = levels_.front().sequences();
  words.seed_input_dropout(input_.words(), dropout);
  for (int d = 0; d < options_.directions(0); ++d) {
    const auto word = [&](int s, int step) {
      return batch[s].source[d == 0 ? step : words.layout().length(s) - 1 - step];
    };
    layers_[0][d]->prepare_words(words.keeps_words_alike() ? words.by_row(kNoIndex, word) : std::vector<WordId>());
  }
}

Encoding Encoder::forward() {
  input_.forward(input_of(0, 0));
  const int last = options_.encoder_layers() - 1;
  for (int layer = 0; layer <= last; ++layer) {
    feed_layer(layer);
    for (const auto& direction : layers_[layer]) direction->forward(level(layer).sequences().layout());
    collect_layer(layer);
  }

  const auto scope = context_.scope("rows");
  Encoding output = in_use(output_);
  for (int stack = 0; stack < stacks(); ++stack) {
    context_.move_rows({{output_of(last, stack), token_rows_.uploaded(),
                         stacks() == 1 ? output.output : part(output.output, last, stack), merging(last, stack)}});
  }
  return output;
}

void Encoder::backward(Write write) {
  const int last = options_.encoder_layers() - 1;
  for (int stack = 0; stack < stacks(); ++stack) {
    const auto scope = context_.scope("rows");
    context_.move_rows({{stacks() == 1 ? gradient_.output : part(gradient_.output, last, stack),
                         output_rows_.uploaded(), output_of(last, stack)}});
  }
  for (int layer = last; layer >= 0; --layer) {
    feed_layer_gradient(layer);
    for (const auto& direction : layers_[layer]) direction->backward(level(layer).sequences().layout(), write);
    collect_layer_gradient(layer);
  }
  input_.backward(input_of(0, 0));
}

// Dropout is its own backward pass.
void Encoder::drop_input(int layer) {
  const SequenceBatch& sequences = level(layer).sequences();
  if ((layer == 0 && !options_.dropout_input) || !sequences.drops()) return;
  for (int stack = 0; stack < stacks(); ++stack) {
    const Matrix input = input_of(layer, stack);
    context_.count(traffic(2.0 * static_cast<double>(input.size())));
    const int id = encoder_dropout(layer, stack);
    context_.backend.dropout(input, layer == 0 ? sequences.input_dropout(id) : sequences.dropout(id), input,
                             Write::overwrite);
  }
}

void Encoder::feed_layer(int layer) {
  const auto scope = context_.scope("rows");
  const EncoderLevel& here = level(layer);
  if (layer == 0 && stacks() == 2) context_.move_rows({{input_of(0, 0), {}, input_of(0, 1)}});
  here.group();
  drop_input(layer);
  for (int d = 0; d < options_.directions(layer); ++d) {
    context_.move_rows({{input_of(layer, d), here.maps().reading_order[d].uploaded(),
                         here.sequences().all(layers_[layer][d]->values().input)}});
  }
}

// The flow still holds the layer's input, so a residual connection only has to add where it would overwrite.
void Encoder::collect_layer(int layer) {
  const auto scope = context_.scope("rows");
  const EncoderLevel::Maps& maps = level(layer).maps();
  const Matrix state = output_.state.top(top().layout().sentences());
  for (int d = 0; d < options_.directions(layer); ++d) {
    const kernels::RnnBuffers values = layers_[layer][d]->values();
    const Write write = options_.encoder_has_residual(layer) ? Write::add : merging(layer, stacks() == 1 ? d : 0);
    std::vector<RowMove> moves{{values.output, maps.reading_order[d].uploaded(), outflow(layer, d), write},
                               {values.output, maps.last_rows.uploaded(),
                                part(hidden_of(state, options_, layer), layer, d), merging(layer, d)}};
    if (values.last_cell.present()) {
      moves.push_back({values.last_cell, maps.slots.uploaded(), part(cell_of(state, options_, layer), layer, d),
                       merging(layer, d)});
    }
    context_.move_rows(moves);
  }
}

void Encoder::feed_layer_gradient(int layer) {
  const auto scope = context_.scope("rows");
  const EncoderLevel::Maps& maps = level(layer).maps();
  const SequenceBatch& sequences = level(layer).sequences();
  for (int d = 0; d < options_.directions(layer); ++d) {
    const kernels::RnnBuffers gradients = layers_[layer][d]->gradients();
    const Matrix output = sequences.all(gradients.output);
    std::vector<RowMove> moves{{outflow(layer, d), maps.reading_order[d].uploaded(), output}};
    if (gradients.last_cell.present()) {
      moves.push_back({part(cell_of(gradient_.state, options_, layer), layer, d), maps.slot_sentences.uploaded(),
                       gradients.last_cell.top(sequences.layout().width())});
    }
    context_.move_rows(moves);
    context_.move_rows({{part(hidden_of(gradient_.state, options_, layer), layer, d), maps.ending_sentences.uploaded(),
                         output, Write::add}});
  }
}

void Encoder::collect_layer_gradient(int layer) {
  const auto scope = context_.scope("rows");
  const EncoderLevel& here = level(layer);
  for (int d = 0; d < options_.directions(layer); ++d) {
    const bool adds = options_.encoder_has_residual(layer) || d >= stacks();
    context_.move_rows({{layers_[layer][d]->gradients().input, here.maps().reading_order[d].uploaded(),
                         input_of(layer, d), adds ? Write::add : Write::overwrite}});
  }
  drop_input(layer);
  here.ungroup();
  if (layer == 0 && stacks() == 2) context_.move_rows({{input_of(0, 1), {}, input_of(0, 0), Write::add}});
}

Encoding Encoder::in_use(const Encoding& room) const {
  std::vector<std::int32_t> starts = sentence_starts();
  return {room.output.top(starts.back()), room.state.top(top().layout().sentences()), std::move(starts)};
}

Matrix Encoder::part(Matrix merged, int layer, int direction) const {
  const int size = options_.direction_size(layer);
  return merged.columns(options_.concatenates(layer) ? direction * size : 0, size);
}

Write Encoder::merging(int layer, int direction) const {
  return direction == 0 || options_.concatenates(layer) ? Write::overwrite : Write::add;
}

}  // namespace nmt
