#include "nmt/model/decoder.h"

#include <utility>

namespace nmt {

Decoder::Decoder(const Context& context, const Weights& weights, Extent source, Extent target)
    : context_(context),
      timeline_(context, target),
      embedding_(context, *weights.target_embedding, target.rows),
      word_product_(context, *weights.decoder[0].input, target.rows, 0, embedding_.size()),
      attention_(context, timeline_, weights, source),
      vectors_(context.workspace.matrix(target.rows, embedding_.size())),
      output_(timeline_, context.workspace.matrix(Tape::rows_needed(timeline_), weights.generator->cols)),
      output_gradient_(timeline_, context.training_matrix(Tape::rows_needed(timeline_), weights.generator->cols)),
      step_gradient_(context.training_matrix(target.width, weights.generator->cols)),
      origins_(context.workspace.indices(target.width)) {
  const int size = weights.generator->cols;
  for (const LstmWeights& lstm : weights.decoder) {
    const bool first = layers_.empty();
    layers_.push_back({Linear(context, *lstm.input, target.rows, first ? embedding_.size() : 0, size),
                       LstmLayer(context, timeline_, lstm, LstmLayer::Start::given),
                       first ? Matrix{} : context.workspace.matrix(target.rows, size)});
  }
}

void Decoder::read_source(const Encoding& source) {
  source_state_ = source.state;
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
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    context_.backend.gather_rows(source_state_[k].hidden, origins, layers_[k].lstm.hidden().initial(),
                                 Write::overwrite);
    context_.backend.gather_rows(source_state_[k].cell, origins, layers_[k].lstm.cell().initial(), Write::overwrite);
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
    carry(layer.lstm.hidden());
    carry(layer.lstm.cell());
  }
  carry(output_);
}

void Decoder::run(std::vector<WordId> words) {
  embedding_.forward(std::move(words), timeline_.all(vectors_));
  {
    const auto scope = context_.scope("input", word_product_.operations(timeline_.layout().tokens()));
    word_product_.forward(timeline_.all(vectors_), layers_[0].lstm.gates(), Write::overwrite);
  }
  const auto scope = context_.scope("recurrence");
  context_.count_steps("cells", step_operations());
  context_.count_steps("attention", attention_.step_operations());
  timeline_.forward(this, [this](int step) { forward_step(step); });
}

double Decoder::step_operations() const {
  double total = 0;
  for (const Layer& layer : layers_)
    total += layer.lstm.operations() + layer.input_product.operations(timeline_.layout().tokens());
  return total;
}

void Decoder::forward_step(int step) const {
  kernels::Backend& backend = context_.backend;
  {
    const auto scope = context_.step_scope("cells");
    layers_[0].input_product.forward(output_.before(step), layers_[0].lstm.gates_at(step), Write::add);
    layers_[0].lstm.forward(step);
    for (int k = 1; k < std::ssize(layers_); ++k) {
      const Layer& layer = layers_[k];
      const Matrix input = timeline_.at(step, layer.input);
      backend.dropout(layers_[k - 1].lstm.hidden().at(step), timeline_.dropout_at(step, decoder_site(k)), input,
                      Write::overwrite);
      layer.input_product.forward(input, layer.lstm.gates_at(step), Write::overwrite);
      layer.lstm.forward(step);
    }
  }
  backend.dropout(attention_.forward(step, layers_.back().lstm.hidden().at(step)),
                  timeline_.dropout_at(step, kDecoderOutputSite), output_.at(step), Write::overwrite);
}

void Decoder::backward_step(int step) const {
  kernels::Backend& backend = context_.backend;
  backend.dropout(output_gradient_.at(step), timeline_.dropout_at(step, kDecoderOutputSite),
                  attention_.output_gradient(step), Write::overwrite);
  attention_.backward(step, layers_.back().lstm.hidden_gradient().at(step));
  const auto scope = context_.step_scope("cells");
  const Matrix input_gradient = step_gradient_.top(timeline_.layout().rows_at(step));
  for (int k = static_cast<int>(layers_.size()) - 1; k > 0; --k) {
    const Layer& layer = layers_[k];
    layer.lstm.backward(step);
    layer.input_product.backward(layer.lstm.gates_at(step), input_gradient, Write::overwrite);
    backend.dropout(input_gradient, timeline_.dropout_at(step, decoder_site(k)),
                    layers_[k - 1].lstm.hidden_gradient().at(step), Write::add);
  }
  layers_[0].lstm.backward(step);
  if (step > 0)
    layers_[0].input_product.backward(layers_[0].lstm.gates_at(step), output_gradient_.before(step), Write::add);
}

void Decoder::backward(const Encoding& source_gradient, Write write) {
  {
    const auto scope = context_.scope("rows");
    for (const Layer& layer : layers_) layer.lstm.begin_backward();
  }
  {
    const auto scope = context_.scope("recurrence");
    context_.count_steps("attention", attention_.step_operations());
    context_.count_steps("cells", step_operations());
    timeline_.backward(this, [this](int step) { backward_step(step); });
  }
  attention_.end_backward(layers_.back().lstm.hidden().steps(), source_gradient.context, write);
  weight_gradients(source_gradient, write);
  {
    const auto scope = context_.scope("input", word_product_.operations(timeline_.layout().tokens()));
    word_product_.backward(layers_[0].lstm.gates(), timeline_.all(vectors_), Write::overwrite);
  }
  embedding_.backward(timeline_.all(vectors_), write);
}

void Decoder::weight_gradients(const Encoding& source_gradient, Write write) {
  const auto scope =
      context_.scope("weights", step_operations() + word_product_.operations(timeline_.layout().tokens()));
  kernels::Backend& backend = context_.backend;
  const Matrix previous_output = output_gradient_.steps();  // free by now
  backend.gather_rows(output_.storage(), timeline_.previous_rows(), previous_output, Write::overwrite);
  const Indices slots = origins_.upload(timeline_.by_sentence([&](int s) { return timeline_.layout().slot(s); }));
  for (std::size_t k = 0; k < layers_.size(); ++k) {
    const Layer& layer = layers_[k];
    layer.lstm.end_backward(write);
    layer.input_product.weight_gradient(layer.lstm.gates(), k == 0 ? previous_output : timeline_.all(layer.input),
                                        write);
    backend.gather_rows(layer.lstm.hidden_gradient().initial(), slots, source_gradient.state[k].hidden,
                        Write::overwrite);
    backend.gather_rows(layer.lstm.cell_gradient().initial(), slots, source_gradient.state[k].cell, Write::overwrite);
  }

  word_product_.weight_gradient(layers_[0].lstm.gates(), timeline_.all(vectors_), write);
}

}  // namespace nmt
