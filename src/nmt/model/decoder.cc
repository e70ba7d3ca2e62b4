#include "nmt/model/decoder.h"

#include <utility>

namespace nmt {

Decoder::Decoder(const Context& context, const ModelOptions& options, const Weights& weights, Extent source,
                 Extent target)
    : context_(context),
      options_(options),
      timeline_(context, target, options.variational()),
      embedding_(context, *weights.target_embedding, target.rows),
      word_product_(context, *weights.decoder[0].input, target.rows, 0, embedding_.size()),
      attention_(context, timeline_, weights, source),
      bridge_(context, options, weights, source.width),
      vectors_(context.workspace.matrix(target.rows, embedding_.size())),
      output_(timeline_, context.workspace.matrix(Tape::rows_needed(timeline_), weights.generator->cols)),
      output_gradient_(timeline_, context.training_matrix(Tape::rows_needed(timeline_), weights.generator->cols)),
      step_gradient_(context.training_matrix(target.width, weights.generator->cols)),
      skipped_gradient_(
          context.matrix_if(context.training() && options.skips_decoder_layer(0), target.rows, options.rnn_size)),
      origins_(context.workspace.indices(target.width)) {
  const int size = options.rnn_size;
  for (int k = 0; k < options.decoder_layers(); ++k) {
    const RnnWeights& rnn = weights.decoder[k];
    Layer& layer = layers_.emplace_back(
        Layer{{}, RnnLayer(context, timeline_, rnn, RnnLayer::Start::given, recurrent_site(decoder_site(k)))});
    if (k == 0 && !options.input_feed) continue;
    layer.input_product.emplace(context, *rnn.input, target.rows, k == 0 ? embedding_.size() : 0, size);
    layer.input = context.matrix_if(k > 0 || (options.dropout_input && context.training()), target.rows, size);
  }
}

void Decoder::read_source(const Encoding& source) {
  first_state_ = bridge_.forward(source.state);
  attention_.read_source(source);
}

Matrix Decoder::forward(const Batch& batch, const DropoutDraw& dropout) {
  {
    const auto scope = context_.scope("rows");
    timeline_.set(target_lengths(batch));
    timeline_.draw_dropout(batch, dropout);
    const std::vector<std::int32_t> sources = timeline_.by_sentence([](int sentence) { return sentence; });
    attention_.assign_sources(sources);
    start_from_source(sources);
  }
  run(timeline_.by_row(kNoIndex, [&](int s, int step) { return step == 0 ? kBegin : batch[s].target[step - 1]; }));
  return output_.steps();
}

// Sentences of equal length keep their order in every layout, so hypothesis i is row i.
Matrix Decoder::step(const std::vector<Continuation>& hypotheses) {
  {
    const auto scope = context_.scope("rows");
    timeline_.set(std::vector<int>(hypotheses.size(), 1));
    const std::vector<std::int32_t> sources = timeline_.by_sentence([&](int i) { return hypotheses[i].sentence; });
    attention_.assign_sources(sources);
    if (hypotheses[0].parent == kNoIndex) {
      start_from_source(sources);
    } else {
      start_from_last_step(timeline_.by_sentence([&](int i) { return hypotheses[i].parent; }));
    }
  }
  run(timeline_.by_row(kNoIndex, [&](int i, int /*step*/) { return hypotheses[i].word; }));
  return output_.at(0).top(static_cast<int>(hypotheses.size()));
}

void Decoder::start_from_source(const std::vector<std::int32_t>& rows) {
  const Indices origins = origins_.upload(timeline_.by_slot(kNoIndex, [&](int sentence) { return rows[sentence]; }));
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const RnnLayer& rnn = layers_[k].rnn;
    context_.backend.gather_rows(hidden_of(first_state_, options_, k), origins, rnn.hidden().initial(),
                                 Write::overwrite);
    if (!rnn.has_cell()) continue;
    context_.backend.gather_rows(cell_of(first_state_, options_, k), origins, rnn.cell().initial(), Write::overwrite);
  }
  context_.backend.zero(output_.initial());
}

void Decoder::start_from_last_step(const std::vector<std::int32_t>& rows) {
  const int first_step = timeline_.extent().width;  // its place in a tape
  const Indices origins = origins_.upload(timeline_.by_slot(kNoIndex, [&](int i) { return first_step + rows[i]; }));
  const auto carry = [&](const Tape& tape) {
    context_.backend.gather_rows(tape.storage(), origins, tape.initial(), Write::overwrite);
  };
  for (const Layer& layer : layers_) {
    carry(layer.rnn.hidden());
    if (layer.rnn.has_cell()) carry(layer.rnn.cell());
  }
  carry(output_);
}

void Decoder::run(std::vector<WordId> words) {
  embedding_.forward(std::move(words), timeline_.all(vectors_));
  {
    const auto scope = context_.scope("input", word_product_.operations(timeline_.layout().tokens()));
    drop_vectors();
    word_product_.forward(timeline_.all(vectors_), layers_[0].rnn.gates(), Write::overwrite);
  }
  const auto scope = context_.scope("recurrence");
  context_.count_steps("cells", step_operations());
  context_.count_steps("attention", attention_.step_operations());
  timeline_.forward(this, [this](int step) { forward_step(step); });
}

void Decoder::drop_vectors() const {
  if (!options_.dropout_input) return;
  const Matrix vectors = timeline_.all(vectors_);
  context_.backend.dropout(vectors, timeline_.dropout(decoder_site(0)), vectors, Write::overwrite);
}

double Decoder::step_operations() const {
  double total = 0;
  for (const Layer& layer : layers_) {
    total += layer.rnn.operations() +
             (layer.input_product ? layer.input_product->operations(timeline_.layout().tokens()) : 0);
  }
  return total;
}

void Decoder::forward_step(int step) const {
  forward_cells(step);
  context_.backend.dropout(attention_.forward(step, layers_.back().rnn.hidden().at(step)),
                           timeline_.dropout_at(step, kDecoderOutputSite), output_.at(step), Write::overwrite);
}

// Dropout is linear, so a residual sum goes through it a term at a time.
void Decoder::forward_cells(int step) const {
  const auto scope = context_.step_scope("cells");
  kernels::Backend& backend = context_.backend;
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const Layer& layer = layers_[k];
    Matrix input = k == 0 ? output_.before(step) : layers_[k - 1].rnn.hidden().at(step);
    if (layer.input.present()) {
      const kernels::Dropout mask = timeline_.dropout_at(step, k == 0 ? kFeedSite : decoder_site(k));
      const Matrix dropped = timeline_.at(step, layer.input);
      backend.dropout(std::exchange(input, dropped), mask, dropped, Write::overwrite);
      if (k > 0 && options_.skips_decoder_layer(k - 1)) {
        backend.dropout(timeline_.at(step, k == 1 ? vectors_ : layers_[k - 1].input), mask, dropped, Write::add);
      }
    }
    if (layer.input_product)
      layer.input_product->forward(input, layer.rnn.gates_at(step), k == 0 ? Write::add : Write::overwrite);
    layer.rnn.forward(step);
  }
}

void Decoder::backward_step(int step) const {
  context_.backend.dropout(output_gradient_.at(step), timeline_.dropout_at(step, kDecoderOutputSite),
                           attention_.output_gradient(step), Write::overwrite);
  attention_.backward(step, layers_.back().rnn.hidden_gradient().at(step));
  backward_cells(step);
}

void Decoder::backward_cells(int step) const {
  const auto scope = context_.step_scope("cells");
  kernels::Backend& backend = context_.backend;
  const Matrix gradient = step_gradient_.top(timeline_.layout().rows_at(step));  // of a layer's input
  for (int k = static_cast<int>(layers_.size()) - 1; k >= 0; --k) {
    const Layer& layer = layers_[k];
    layer.rnn.backward(step);
    if (!layer.input_product || (k == 0 && step == 0)) break;
    const Matrix below = k == 0 ? output_gradient_.before(step) : layers_[k - 1].rnn.hidden_gradient().at(step);
    if (!layer.input.present()) return layer.input_product->backward(layer.rnn.gates_at(step), below, Write::add);

    layer.input_product->backward(layer.rnn.gates_at(step), gradient,
                                  options_.skips_decoder_layer(k) ? Write::add : Write::overwrite);
    const kernels::Dropout mask = timeline_.dropout_at(step, k == 0 ? kFeedSite : decoder_site(k));
    backend.dropout(gradient, mask, below, Write::add);
    if (k > 0 && options_.skips_decoder_layer(k - 1)) {
      backend.dropout(gradient, mask, k == 1 ? timeline_.at(step, skipped_gradient_) : gradient, Write::overwrite);
    }
  }
}

void Decoder::backward(const Encoding& source_gradient, Write write) {
  {
    const auto scope = context_.scope("rows");
    for (const Layer& layer : layers_) layer.rnn.begin_backward();
  }
  {
    const auto scope = context_.scope("recurrence");
    context_.count_steps("attention", attention_.step_operations());
    context_.count_steps("cells", step_operations());
    timeline_.backward(this, [this](int step) { backward_step(step); });
  }
  attention_.end_backward(layers_.back().rnn.hidden().steps(), source_gradient.context, write);
  weight_gradients(write);
  first_state_gradient(bridge_.gradient(source_gradient.state));
  bridge_.backward(source_gradient.state, write);
  const Matrix vectors = timeline_.all(vectors_);
  {
    const auto scope = context_.scope("input", word_product_.operations(timeline_.layout().tokens()));
    word_product_.backward(layers_[0].rnn.gates(), vectors, Write::overwrite);
    if (skipped_gradient_.present()) context_.backend.copy(timeline_.all(skipped_gradient_), vectors, Write::add);
    drop_vectors();
  }
  embedding_.backward(vectors, write);
}

void Decoder::weight_gradients(Write write) {
  const auto scope =
      context_.scope("weights", step_operations() + word_product_.operations(timeline_.layout().tokens()));
  for (const Layer& layer : layers_) {
    layer.rnn.end_backward(write);
    if (!layer.input_product) continue;
    const Matrix input = layer.input.present() ? timeline_.all(layer.input) : output_gradient_.steps();  // free by now
    if (!layer.input.present())
      context_.backend.gather_rows(output_.storage(), timeline_.previous_rows(), input, Write::overwrite);
    layer.input_product->weight_gradient(layer.rnn.gates(), input, write);
  }
  word_product_.weight_gradient(layers_[0].rnn.gates(), timeline_.all(vectors_), write);
}

void Decoder::first_state_gradient(Matrix gradient) {
  const auto scope = context_.scope("rows");
  const Indices slots = origins_.upload(timeline_.by_sentence([&](int s) { return timeline_.layout().slot(s); }));
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const RnnLayer& rnn = layers_[k].rnn;
    context_.backend.gather_rows(rnn.hidden_gradient().initial(), slots, hidden_of(gradient, options_, k),
                                 Write::overwrite);
    if (!rnn.has_cell()) continue;
    context_.backend.gather_rows(rnn.cell_gradient().initial(), slots, cell_of(gradient, options_, k),
                                 Write::overwrite);
  }
}

}  // namespace nmt
