#include "nmt/model/decoder.h"

namespace nmt {

Decoder::Decoder(const ExecutionContext& context, const ModelOptions& options, const Weights& weights, Extent source,
                 Extent target)
    : context_(context),
      options_(options),
      sequences_(context, SequenceBatch::Side::target, target, options.variational()),
      embedding_(context, *weights.target_embedding, target.rows),
      word_projection_(context, *weights.decoder[0].input, target.rows, 0, embedding_.size()),
      attention_(context, sequences_, weights, source),
      bridge_(context, options, weights, source.width),
      vectors_(context.workspace.operand(target.rows, embedding_.size())),
      output_(sequences_, {}),
      output_gradient_(sequences_, {}),
      residual_gradient_(
          context.matrix_if(context.training() && options.decoder_has_residual(0), target.rows, options.rnn_size)),
      origins_(context.workspace.indices(target.width)),
      slots_(context.workspace.indices(target.width)) {
  const int size = options.rnn_size;
  for (int k = 0; k < options.decoder_layers(); ++k) {
    const RnnWeights& rnn = weights.decoder[k];
    std::optional<RnnLayer::StepInput> input;
    if (k > 0) {
      input = {Linear(context, *rnn.input, target.rows), Write::overwrite};
    } else if (options.input_feed) {
      input = {Linear(context, *rnn.input, target.rows, embedding_.size(), size), Write::add};
    }
    layers_.emplace_back(context, sequences_, rnn, RnnLayer::Start::given, recurrent_dropout(decoder_dropout(k)),
                         input);
  }
  if (feeds_in_place()) {
    output_ = layers_[0].input();
    output_gradient_ = layers_[0].input_gradient();
  } else {
    output_ = {sequences_, context.workspace.operand(StateSequence::rows_needed(sequences_), size)};
    output_gradient_ = {sequences_, context.training_matrix(StateSequence::rows_needed(sequences_), size)};
  }
}

void Decoder::read_source(const Encoding& source) {
  source_starts_ = source.starts;
  first_state_ = bridge_.forward(source.state);
  attention_.read_source(source);
}

void Decoder::prepare(const Batch& batch, const DropoutSeed& dropout, const std::vector<std::int32_t>& source_starts) {
  sequences_.set(target_lengths(batch));
  sequences_.seed_dropout(batch, dropout);
  attention_.prepare(source_starts, sequences_.by_sentence([](int sentence) { return sentence; }));
  origins_.upload(sequences_.by_slot(kNoIndex, [](int sentence) { return sentence; }));
  embedding_.prepare(
      sequences_.by_row(kNoIndex, [&](int s, int step) { return step == 0 ? kBos : batch[s].target[step - 1]; }));
}

void Decoder::prepare_backward(const std::vector<std::int32_t>& source_starts, Write write) {
  attention_.prepare_backward(source_starts);
  slots_.upload(sequences_.by_sentence([&](int s) { return sequences_.layout().slot(s); }));
  embedding_.prepare_backward(write);
}

Matrix Decoder::forward() {
  {
    const auto scope = context_.scope("rows");
    start_from_source();
  }
  run();
  return output_.steps();
}

// Sentences of equal length keep their order in every layout, so hypothesis i is row i.
Matrix Decoder::step(const std::vector<Continuation>& hypotheses) {
  {
    const auto scope = context_.scope("rows");
    const bool is_first = hypotheses[0].parent == kNoIndex;
    const int first_step = sequences_.extent().width;  // its place in a sequence
    sequences_.set(std::vector<int>(hypotheses.size(), 1));
    attention_.prepare(source_starts_, sequences_.by_sentence([&](int i) { return hypotheses[i].sentence; }));
    origins_.upload(sequences_.by_slot(
        kNoIndex, [&](int i) { return is_first ? hypotheses[i].sentence : first_step + hypotheses[i].parent; }));
    embedding_.prepare(sequences_.by_row(kNoIndex, [&](int i, int /*step*/) { return hypotheses[i].word; }));
    is_first ? start_from_source() : start_from_last_step();
  }
  run();
  return output_.at(0).top(static_cast<int>(hypotheses.size()));
}

void Decoder::start_from_source() const {
  const Indices origins = origins_.uploaded();
  std::vector<RowMove> moves{{.output = output_.initial()}};
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const RnnLayer& layer = layers_[k];
    moves.push_back({hidden_of(first_state_, options_, k), origins, layer.hidden().initial()});
    if (layer.has_cell()) moves.push_back({cell_of(first_state_, options_, k), origins, layer.cell().initial()});
  }
  context_.backend.move_rows(moves);
}

void Decoder::start_from_last_step() const {
  std::vector<RowMove> moves;
  const auto carry = [&](const StateSequence& sequence) {
    moves.push_back({sequence.storage(), origins_.uploaded(), sequence.initial()});
  };
  for (const RnnLayer& layer : layers_) {
    carry(layer.hidden());
    if (layer.has_cell()) carry(layer.cell());
  }
  carry(output_);
  context_.backend.move_rows(moves);
}

void Decoder::run() const {
  const Matrix vectors = sequences_.all(vectors_);
  embedding_.forward(vectors);
  {
    const auto scope = context_.scope("input", word_projection_.flops(sequences_.layout().tokens()));
    drop_vectors(vectors);
    word_projection_.forward(vectors, layers_[0].gates(), Write::overwrite);
  }
  const auto scope = context_.scope("recurrence");
  context_.count_steps("cells", step_flops());
  context_.count_steps("attention", attention_.step_flops());
  sequences_.forward(this, [this](int step) { forward_step(step); });
}

void Decoder::drop_vectors(Matrix vectors) const {
  if (!options_.dropout_input || !sequences_.drops()) return;
  context_.backend.dropout(vectors, sequences_.dropout(decoder_dropout(0)), vectors, Write::overwrite);
}

double Decoder::step_flops() const {
  double total = 0;
  for (const RnnLayer& layer : layers_) total += layer.flops();
  return total;
}

void Decoder::forward_step(int step) const {
  forward_cells(step);
  attention_.forward(step, layers_.back().hidden().at(step),
                     {output_.at(step), sequences_.dropout_at(step, kDecoderOutputDropout)});
}

// Each cell writes the next layer's input. Dropout is linear, so a residual sum goes through it a term at a time.
void Decoder::forward_cells(int step) const {
  const auto scope = context_.step_scope("cells");
  kernels::Backend& backend = context_.backend;
  const auto input = [&](int k) { return layers_[k].input().before(step); };
  if (drops_feed()) backend.dropout(output_.before(step), input_mask(step, 0), input(0), Write::overwrite);
  for (int k = 0; k + 1 < std::ssize(layers_); ++k) {
    const kernels::Dropped above{input(k + 1), input_mask(step, k + 1)};
    layers_[k].forward(step, above);
    if (!options_.decoder_has_residual(k)) continue;
    backend.dropout(k == 0 ? sequences_.at(step, vectors_) : input(k), above.mask, above.values, Write::add);
  }
  layers_.back().forward(step);
}

void Decoder::backward_step(int step) const {
  attention_.backward(step, {output_gradient_.at(step), sequences_.dropout_at(step, kDecoderOutputDropout)},
                      layers_.back().hidden_gradient().at(step));
  backward_cells(step);
}

void Decoder::backward_cells(int step) const {
  const auto scope = context_.step_scope("cells");
  kernels::Backend& backend = context_.backend;
  const auto gradient = [&](int k) { return layers_[k].input_gradient().before(step); };
  layers_.back().backward(step);
  for (int k = static_cast<int>(layers_.size()) - 2; k >= 0; --k) {
    const kernels::Dropped above{gradient(k + 1), input_mask(step, k + 1)};
    if (options_.decoder_has_residual(k)) {
      backend.dropout(above.values, above.mask, k == 0 ? sequences_.at(step, residual_gradient_) : gradient(k),
                      Write::overwrite);
    }
    layers_[k].backward(step, above);
  }
  if (drops_feed()) backend.dropout(gradient(0), input_mask(step, 0), output_gradient_.before(step), Write::add);
}

void Decoder::backward(const Encoding& source_gradient, Write write) {
  clear_gradients();
  {
    const auto scope = context_.scope("recurrence");
    context_.count_steps("attention", attention_.step_flops());
    context_.count_steps("cells", step_flops());
    sequences_.backward(this, [this](int step) { backward_step(step); });
  }
  attention_.end_backward(layers_.back().hidden().steps(), source_gradient.output, write);
  weight_gradients(write);
  first_state_gradient(bridge_.gradient(source_gradient.state));
  bridge_.backward(source_gradient.state, write);
  const Matrix gradient = sequences_.all(vectors_).without_bf16();
  {
    const auto scope = context_.scope("input", word_projection_.flops(sequences_.layout().tokens()));
    word_projection_.backward(layers_[0].gate_gradients(), gradient, Write::overwrite);
    if (residual_gradient_.present()) context_.backend.copy(sequences_.all(residual_gradient_), gradient, Write::add);
    drop_vectors(gradient);
  }
  embedding_.backward(gradient);
}

// The generator has already left its part in the steps' rows of the output's gradient.
void Decoder::clear_gradients() const {
  const auto scope = context_.scope("rows");
  std::vector<RowMove> moves{{.output = output_gradient_.initial()}};
  for (const RnnLayer& layer : layers_) {
    for (const RowMove& move : layer.gradient_clearing()) moves.push_back(move);
    const bool reads_the_output = &layer == layers_.data() && feeds_in_place();
    if (layer.has_step_input() && !reads_the_output) moves.push_back({.output = layer.input_gradient().in_use()});
  }
  context_.backend.move_rows(moves);
}

void Decoder::weight_gradients(Write write) const {
  const auto scope = context_.scope("weights", step_flops() + word_projection_.flops(sequences_.layout().tokens()));
  for (const RnnLayer& layer : layers_) layer.end_backward(write);
  word_projection_.weight_gradient(layers_[0].gate_gradients(), sequences_.all(vectors_), write);
}

void Decoder::first_state_gradient(Matrix gradient) const {
  const auto scope = context_.scope("rows");
  const Indices slots = slots_.uploaded();
  std::vector<RowMove> moves;
  for (int k = 0; k < std::ssize(layers_); ++k) {
    const RnnLayer& layer = layers_[k];
    moves.push_back({layer.hidden_gradient().initial(), slots, hidden_of(gradient, options_, k)});
    if (layer.has_cell()) moves.push_back({layer.cell_gradient().initial(), slots, cell_of(gradient, options_, k)});
  }
  context_.backend.move_rows(moves);
}

}  // namespace nmt
