#include "nmt/model/encoder.h"

#include "nmt/model/stepped_rnn.h"

namespace nmt {

// The names are those of nn.LSTM or nn.GRU: one bidirectional module for dbrnn, and a module for each stack for brnn.
Encoder::Parameters::Parameters(const ParameterList::Module& module, const ModelOptions& options, int words)
    : embedding(Embedding::declare(module.child("embedding"), words, options.source_vector_size(),
                                   options.fix_word_vecs_enc)),
      layers(options.encoder_layers()) {
  for (int layer = 0; layer < options.encoder_layers(); ++layer) {
    for (int direction = 0; direction < options.directions(); ++direction) {
      const bool own_stack = direction == 1 && options.encoder_type == EncoderType::brnn;
      layers[layer].emplace_back(module.child(own_stack ? "rnn_reverse" : "rnn"),
                                 "_l" + std::to_string(layer) + (direction == 0 || own_stack ? "" : "_reverse"),
                                 options.rnn_type, options.encoder_input_size(layer), options.direction_size());
    }
  }
}

Encoder::Encoder(const ExecutionContext& context, const ModelOptions& options, const Parameters& parameters,
                 Extent extent)
    : context_(context),
      options_(options),
      sequences_(context, SequenceBatch::Side::source, extent, options.variational()),
      embedding_(context, *parameters.embedding, extent.rows),
      reading_order_{context.workspace.indices(extent.rows), context.workspace.indices(extent.rows)},
      last_rows_(context.workspace.indices(extent.width)),
      ending_sentences_(context.workspace.indices(extent.rows)),
      slots_(context.workspace.indices(extent.width)),
      slot_sentences_(context.workspace.indices(extent.width)),
      token_rows_(context.workspace.indices(extent.rows)),
      output_rows_(context.workspace.indices(extent.rows)) {
  const int size = options.rnn_size;
  output_.output = context.workspace.operand(extent.rows, size);
  gradient_.output = context.training_matrix(extent.rows, size);
  output_.state = context.workspace.operand(extent.width, options.encoder_layers() * options.state_size());
  gradient_.state = context.training_matrix(extent.width, output_.state.cols);
  for (int stack = 0; stack < (options.encoder_type == EncoderType::brnn ? 2 : 1); ++stack) {
    flows_.push_back(context.workspace.matrix(extent.rows, std::max(size, embedding_.size())));
  }
  layers_.resize(options.encoder_layers());
  for (int layer = 0; layer < options.encoder_layers(); ++layer) {
    for (int d = 0; d < options.directions(); ++d) {
      layers_[layer].push_back(make_rnn_pass(context, sequences_, parameters.layers[layer][d],
                                             recurrent_dropout(encoder_dropout(layer, d))));
    }
  }
}

void Encoder::prepare(const Batch& batch, const DropoutSeed& dropout) {
  sequences_.set(source_lengths(batch));
  sequences_.seed_dropout(batch, dropout);
  upload_row_maps();
  embedding_.prepare(sequences_.by_row(kNoIndex, [&](int sentence, int step) { return batch[sentence].source[step]; }));
  for (const auto& layer : layers_) {
    for (const auto& direction : layer) direction->prepare(sequences_.layout());
  }
}

Encoding Encoder::forward() {
  embedding_.forward(flow(0, 0));
  const int layers = options_.encoder_layers();
  for (int layer = 0; layer < layers; ++layer) {
    feed_layer(layer);
    for (const auto& direction : layers_[layer]) direction->forward(sequences_.layout());
    collect_layer(layer);
  }

  const auto scope = context_.scope("rows");
  Encoding output = in_use(output_);
  for (int stack = 0; stack < stacks(); ++stack) {
    context_.move_rows({{flow(stack, layers), token_rows_.uploaded(),
                         stacks() == 1 ? output.output : part(output.output, stack), merging(stack)}});
  }
  return output;
}

void Encoder::backward(Write write) {
  const int layers = options_.encoder_layers();
  for (int stack = 0; stack < stacks(); ++stack) {
    const auto scope = context_.scope("rows");
    context_.move_rows({{stacks() == 1 ? gradient_.output : part(gradient_.output, stack), output_rows_.uploaded(),
                         flow(stack, layers)}});
  }
  for (int layer = layers - 1; layer >= 0; --layer) {
    feed_layer_gradient(layer);
    for (const auto& direction : layers_[layer]) direction->backward(sequences_.layout(), write);
    collect_layer_gradient(layer);
  }
  embedding_.backward(flow(0, 0));
}

void Encoder::upload_row_maps() {
  const SequenceLayout& layout = sequences_.layout();
  const auto last = [&](int sentence) { return layout.length(sentence) - 1; };
  reading_order_[0].upload(sequences_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, step); }));
  if (options_.directions() == 2) {
    reading_order_[1].upload(
        sequences_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, last(s) - step); }));
  }
  last_rows_.upload(sequences_.by_sentence([&](int s) { return layout.row(s, last(s)); }));
  slots_.upload(sequences_.by_sentence([&](int s) { return layout.slot(s); }));
  token_rows_.upload(sequences_.rows_by_sentence());
  if (!context_.training()) return;

  const std::vector<std::int32_t> starts = sequences_.sentence_starts();
  ending_sentences_.upload(
      sequences_.by_row(kNoIndex, [&](int s, int step) { return step == last(s) ? s : kNoIndex; }));
  slot_sentences_.upload(sequences_.by_slot(kNoIndex, [](int s) { return s; }));
  output_rows_.upload(sequences_.by_row(kNoIndex, [&](int s, int step) { return starts[s] + step; }));
}

// Dropout is its own backward pass.
void Encoder::drop_input(int layer) {
  if ((layer == 0 && !options_.dropout_input) || !sequences_.drops()) return;
  for (int stack = 0; stack < stacks(); ++stack) {
    context_.count(traffic(2.0 * static_cast<double>(flow(stack, layer).size())));
    context_.backend.dropout(flow(stack, layer), sequences_.dropout(encoder_dropout(layer, stack)), flow(stack, layer),
                             Write::overwrite);
  }
}

void Encoder::feed_layer(int layer) {
  const auto scope = context_.scope("rows");
  if (layer == 0 && stacks() == 2) context_.move_rows({{flow(0, 0), {}, flow(1, 0)}});
  drop_input(layer);
  for (int d = 0; d < options_.directions(); ++d) {
    context_.move_rows(
        {{flow(d, layer), reading_order_[d].uploaded(), sequences_.all(layers_[layer][d]->values().input)}});
  }
}

// The flow still holds the layer's input, so a residual connection only has to add where it would overwrite.
void Encoder::collect_layer(int layer) {
  const auto scope = context_.scope("rows");
  const Matrix state = output_.state.top(sequences_.layout().sentences());
  for (int d = 0; d < options_.directions(); ++d) {
    const kernels::RnnBuffers values = layers_[layer][d]->values();
    const Write write = options_.encoder_has_residual(layer) ? Write::add : merging(stacks() == 1 ? d : 0);
    std::vector<RowMove> moves{
        {values.output, reading_order_[d].uploaded(), outflow(d, layer), write},
        {values.output, last_rows_.uploaded(), part(hidden_of(state, options_, layer), d), merging(d)}};
    if (values.last_cell.present()) {
      moves.push_back({values.last_cell, slots_.uploaded(), part(cell_of(state, options_, layer), d), merging(d)});
    }
    context_.move_rows(moves);
  }
}

void Encoder::feed_layer_gradient(int layer) {
  const auto scope = context_.scope("rows");
  for (int d = 0; d < options_.directions(); ++d) {
    const kernels::RnnBuffers gradients = layers_[layer][d]->gradients();
    const Matrix output = sequences_.all(gradients.output);
    std::vector<RowMove> moves{{outflow(d, layer), reading_order_[d].uploaded(), output}};
    if (gradients.last_cell.present()) {
      moves.push_back({part(cell_of(gradient_.state, options_, layer), d), slot_sentences_.uploaded(),
                       gradients.last_cell.top(sequences_.layout().width())});
    }
    context_.move_rows(moves);
    context_.move_rows(
        {{part(hidden_of(gradient_.state, options_, layer), d), ending_sentences_.uploaded(), output, Write::add}});
  }
}

void Encoder::collect_layer_gradient(int layer) {
  const auto scope = context_.scope("rows");
  for (int d = 0; d < options_.directions(); ++d) {
    const bool adds = options_.encoder_has_residual(layer) || d >= stacks();
    context_.move_rows({{layers_[layer][d]->gradients().input, reading_order_[d].uploaded(), flow(d, layer),
                         adds ? Write::add : Write::overwrite}});
  }
  drop_input(layer);
  if (layer == 0 && stacks() == 2) context_.move_rows({{flow(1, 0), {}, flow(0, 0), Write::add}});
}

Encoding Encoder::in_use(const Encoding& room) const {
  std::vector<std::int32_t> starts = sequences_.sentence_starts();
  return {room.output.top(starts.back()), room.state.top(sequences_.layout().sentences()), std::move(starts)};
}

Matrix Encoder::part(Matrix merged, int direction) const {
  return merged.columns(options_.concatenates() ? direction * options_.direction_size() : 0, options_.direction_size());
}

Write Encoder::merging(int direction) const {
  return direction == 0 || options_.concatenates() ? Write::overwrite : Write::add;
}

}  // namespace nmt
