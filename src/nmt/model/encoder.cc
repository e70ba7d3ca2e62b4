#include "nmt/model/encoder.h"

#include "nmt/model/stepped_lstm.h"

namespace nmt {

Encoder::Encoder(const Context& context, const ModelOptions& options, const Weights& weights, Extent extent)
    : context_(context),
      options_(options),
      timeline_(context, extent),
      embedding_(context, *weights.source_embedding, extent.rows),
      flow_(context.workspace.matrix(extent.rows, std::max(options.rnn_size, embedding_.size()))),
      reading_order_{context.workspace.indices(extent.rows), context.workspace.indices(extent.rows)},
      last_rows_(context.workspace.indices(extent.width)),
      ending_sentences_(context.workspace.indices(extent.rows)),
      slots_(context.workspace.indices(extent.width)),
      slot_sentences_(context.workspace.indices(extent.width)),
      token_rows_(context.workspace.indices(extent.rows)),
      context_rows_(context.workspace.indices(extent.rows)) {
  const int size = options.rnn_size;
  output_.context = context.workspace.matrix(extent.rows, size);
  gradient_.context = context.training_matrix(extent.rows, size);
  for (const std::vector<LstmWeights>& layer : weights.encoder) {
    layers_.emplace_back();
    for (const LstmWeights& lstm : layer) layers_.back().push_back(make_lstm_pass(context, timeline_, lstm));
    output_.state.push_back(
        {context.workspace.matrix(extent.width, size), context.workspace.matrix(extent.width, size)});
    gradient_.state.push_back(
        {context.training_matrix(extent.width, size), context.training_matrix(extent.width, size)});
  }
}

Encoding Encoder::forward(const Batch& batch, const DropoutDraw& dropout) {
  {
    const auto scope = context_.scope("rows");
    timeline_.set(source_lengths(batch));
    timeline_.draw_dropout(batch, dropout);
    upload_row_maps();
  }

  embedding_.forward(timeline_.by_row(kNoIndex, [&](int sentence, int step) { return batch[sentence].source[step]; }),
                     flow(embedding_.size()));
  for (int layer = 0; layer < options_.layers; ++layer) forward_layer(layer);

  const auto scope = context_.scope("rows");
  Encoding output = in_use(output_);
  context_.backend.gather_rows(flow(options_.rnn_size), token_rows_.uploaded(), output.context, Write::overwrite);
  return output;
}

void Encoder::backward(Write write) {
  context_.backend.gather_rows(gradient_.context, context_rows_.uploaded(), flow(options_.rnn_size), Write::overwrite);
  for (int layer = options_.layers - 1; layer >= 0; --layer) backward_layer(layer, write);
  embedding_.backward(flow(embedding_.size()), write);
}

void Encoder::upload_row_maps() {
  const SequenceLayout& layout = timeline_.layout();
  const auto last = [&](int sentence) { return layout.length(sentence) - 1; };
  reading_order_[0].upload(timeline_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, step); }));
  if (options_.directions() == 2) {
    reading_order_[1].upload(
        timeline_.by_row(kNoIndex, [&](int s, int step) { return layout.row(s, last(s) - step); }));
  }
  last_rows_.upload(timeline_.by_sentence([&](int s) { return layout.row(s, last(s)); }));
  slots_.upload(timeline_.by_sentence([&](int s) { return layout.slot(s); }));
  token_rows_.upload(timeline_.rows_by_sentence());
  if (!context_.training()) return;

  const std::vector<std::int32_t> starts = timeline_.sentence_starts();
  ending_sentences_.upload(timeline_.by_row(kNoIndex, [&](int s, int step) { return step == last(s) ? s : kNoIndex; }));
  slot_sentences_.upload(timeline_.by_slot(kNoIndex, [](int s) { return s; }));
  context_rows_.upload(timeline_.by_row(kNoIndex, [&](int s, int step) { return starts[s] + step; }));
}

void Encoder::forward_layer(int layer) {
  kernels::Backend& backend = context_.backend;
  const auto& directions = layers_[layer];
  const Matrix input = flow(directions[0]->values().input.cols);
  {
    const auto scope = context_.scope("rows");
    if (layer > 0) backend.dropout(input, timeline_.dropout(encoder_site(layer)), input, Write::overwrite);
    for (int d = 0; d < options_.directions(); ++d) {
      backend.gather_rows(input, reading_order_[d].uploaded(), timeline_.all(directions[d]->values().input),
                          Write::overwrite);
    }
  }
  for (const auto& direction : directions) direction->forward(timeline_.layout());

  const auto scope = context_.scope("rows");
  const LayerState state = in_use(output_).state[layer];
  for (int d = 0; d < options_.directions(); ++d) {
    const kernels::LstmBuffers values = directions[d]->values();
    backend.gather_rows(values.output, reading_order_[d].uploaded(), part(flow(options_.rnn_size), d), merging(d));
    backend.gather_rows(values.output, last_rows_.uploaded(), part(state.hidden, d), merging(d));
    backend.gather_rows(values.last_cell, slots_.uploaded(), part(state.cell, d), merging(d));
  }
}

void Encoder::backward_layer(int layer, Write write) {
  kernels::Backend& backend = context_.backend;
  const auto& directions = layers_[layer];
  const LayerState& state = gradient_.state[layer];
  for (int d = 0; d < options_.directions(); ++d) {
    const auto scope = context_.scope("rows");
    const kernels::LstmBuffers gradients = directions[d]->gradients();
    const Matrix output = timeline_.all(gradients.output);
    backend.gather_rows(part(flow(options_.rnn_size), d), reading_order_[d].uploaded(), output, Write::overwrite);
    backend.gather_rows(part(state.hidden, d), ending_sentences_.uploaded(), output, Write::add);
    backend.gather_rows(part(state.cell, d), slot_sentences_.uploaded(),
                        gradients.last_cell.top(timeline_.layout().width()), Write::overwrite);
  }
  for (const auto& direction : directions) direction->backward(timeline_.layout(), write);

  const auto scope = context_.scope("rows");
  const Matrix input = flow(directions[0]->values().input.cols);
  for (int d = 0; d < options_.directions(); ++d) {
    backend.gather_rows(directions[d]->gradients().input, reading_order_[d].uploaded(), input,
                        d == 0 ? Write::overwrite : Write::add);
  }
  if (layer > 0) backend.dropout(input, timeline_.dropout(encoder_site(layer)), input, Write::overwrite);
}

Encoding Encoder::in_use(const Encoding& room) const {
  const int sentences = timeline_.layout().sentences();
  Encoding used{.starts = timeline_.sentence_starts()};
  used.context = room.context.top(used.starts.back());
  for (const LayerState& layer : room.state)
    used.state.push_back({layer.hidden.top(sentences), layer.cell.top(sentences)});
  return used;
}

Matrix Encoder::part(Matrix merged, int direction) const {
  return merged.columns(options_.concatenates() ? direction * options_.direction_size() : 0, options_.direction_size());
}

Write Encoder::merging(int direction) const {
  return direction == 0 || options_.concatenates() ? Write::overwrite : Write::add;
}

}  // namespace nmt
