#include "nmt/model/decoder.h"

#include <ranges>
#include <span>

namespace nmt {
namespace {

// A table that is tied to the generator is trained as the generator's weight is.
Parameter* declare_embedding(const ParameterList::Module& module, const ModelOptions& options, int words) {
  const int size = options.target_vector_size();
  return options.share_decoder_embeddings ? module.declare("weight", {words, size}, OptimizerGroup::output)
                                          : Embedding::declare(module, words, size, options.fix_word_vecs_dec);
}

std::vector<RnnParameters> declare_cells(const ParameterList::Module& module, const ModelOptions& options) {
  std::vector<RnnParameters> cells;
  for (int layer = 0; layer < options.decoder_layers(); ++layer) {
    cells.emplace_back(module.child(std::to_string(layer)), "", options.rnn_type, options.decoder_input_size(layer),
                       options.rnn_size);
  }
  return cells;
}

}  // namespace

Decoder::Parameters::Parameters(const ParameterList::Module& module, const ParameterList::Module& bridge_module,
                                const ModelOptions& options, std::span<const int> vocabulary_sizes)
    : bridge(Bridge::declare(bridge_module, options)),
      input(module, declare_embedding(module.child("embedding"), options, vocabulary_sizes[0]), vocabulary_sizes,
            options.tgt_word_vec_size),
      layers(declare_cells(module.child("cells"), options)),
      attention(module, options.global_attention, options.rnn_size) {}

Decoder::Decoder(const ExecutionContext& context, const ModelOptions& options, const Parameters& parameters,
                 TargetLabels labels, Extent source, Extent target)
    : context_(context),
      options_(options),
      sequences_(context, SequenceBatch::Side::target, target, options),
      labels_(labels),
      input_(context, parameters.input, options.feat_merge, target.rows),
      word_projection_(context, sequences_,
                       Linear(context, *parameters.layers.front().input, target.rows, 0, input_.size()),
                       input_.deciding_words()),
      attention_(context, sequences_, parameters.attention, source, /*in_loop=*/options.input_feed),
      bridge_(context, options, parameters.bridge, source.width),
      vectors_(context.workspace.operand(target.rows, input_.size())),
      residual_gradient_(
          context.matrix_if(context.training() && options.decoder_has_residual(0), target.rows, options.rnn_size)),
      origins_(context.workspace.indices(target.width)),
      slots_(context.workspace.indices(target.width)) {
  // A GPU has the FLOPs to spare, and the table would add launches to each step. With labels, a word does not decide
  // the product.
  if (!context.training() && !context.backend.traits().pads_sequences && labels.features == 0)
    projection_table_.emplace(context, *parameters.input.words, word_projection_.linear(), target.width);
  make_layers(parameters);
  if (options.input_feed && !drops_feed()) {
    // The output is written where the first layer reads it, so feeding it back takes no block.
    output_ = layers_.front().input();
    output_gradient_ = layers_.front().input_gradient();
  } else {
    const int rows = StateSequence::rows_needed(sequences_);
    output_ = {sequences_, context.workspace.operand(rows, options.rnn_size)};
    output_gradient_ = {sequences_, context.training_matrix(rows, options.rnn_size)};
  }
  make_blocks();
}

// The words' part of the first layer's gates is one GEMM before the time loop. All other inputs come a step at a time.
void Decoder::make_layers(const Parameters& parameters) {
  const int rows = sequences_.extent().rows;
  const auto add = [&](const RnnParameters& cell, const std::optional<RnnLayer::StepInput>& input) {
    const int dropout_id = recurrent_dropout(decoder_dropout(static_cast<int>(layers_.size())));
    layers_.emplace_back(context_, sequences_, cell, RnnLayer::Start::given, dropout_id, input);
  };
  const RnnParameters& first = parameters.layers.front();
  std::optional<RnnLayer::StepInput> feed;
  if (options_.input_feed) feed = {Linear(context_, *first.input, rows, input_.size(), options_.rnn_size), Write::add};
  add(first, feed);
  for (const RnnParameters& cell : std::span(parameters.layers).subspan(1)) {
    add(cell, {{Linear(context_, *cell.input, rows), Write::overwrite}});
  }
}

void Decoder::make_blocks() {
  const auto input_of = [&](const RnnLayer& layer, int dropout_id) {
    inner_gradients_.push_back(layer.input_gradient());
    return DropoutPort{Port::before(layer.input(), layer.input_gradient()), sequences_, dropout_id};
  };
  const auto add_dropout = [&](const Port& from, const DropoutPort& to, DropoutBlock::Writes writes) {
    blocks_.push_back(std::make_unique<DropoutBlock>(context_.backend, from, to, writes));
  };
  if (drops_feed()) {
    add_dropout(Port::before(output_, output_gradient_), input_of(layers_.front(), kFeedDropout),
                {.forward = Write::overwrite, .backward = Write::add});
  }

  Port below{[this](int step) { return sequences_.at(step, vectors_); },
             [this](int step) { return sequences_.at(step, residual_gradient_); }};
  for (int layer = 0; layer + 1 < std::ssize(layers_); ++layer) {
    const DropoutPort above = input_of(layers_[layer + 1], decoder_dropout(layer + 1));
    blocks_.push_back(std::make_unique<CellBlock>(layers_[layer], above));
    if (options_.decoder_has_residual(layer)) {
      add_dropout(below, above, {.forward = Write::add, .backward = Write::overwrite});
    }
    below = above.port;
  }

  const RnnLayer& top = layers_.back();
  blocks_.push_back(std::make_unique<CellBlock>(top, std::nullopt));
  (options_.input_feed ? blocks_.emplace_back() : after_loop_) = std::make_unique<AttentionBlock>(
      attention_, Port::at(top.hidden(), top.hidden_gradient()),
      DropoutPort{Port::at(output_, output_gradient_), sequences_, kDecoderOutputDropout});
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
  input_.prepare(
      sequences_, [&](int s, int step) { return step == 0 ? kBos : batch[s].target[step - 1]; },
      [&](int s, int step, int feature) { return labels_.read(batch[s], step, feature); });
  sequences_.seed_input_dropout(input_.words(), dropout);
  word_projection_.prepare(sequences_.keeps_words_alike() ? input_.words() : std::vector<WordId>());
}

void Decoder::prepare_backward(const std::vector<std::int32_t>& source_starts, Write write) {
  attention_.prepare_backward(source_starts);
  slots_.upload(sequences_.by_sentence([&](int s) { return sequences_.layout().slot(s); }));
  input_.prepare_backward(write);
}

Matrix Decoder::forward() {
  {
    const auto scope = context_.scope("rows");
    start_from_source();
  }
  project_words();
  run();
  return output_.steps();
}

// Sentences of equal length keep their order in every layout, so hypothesis i is row i.
Matrix Decoder::step(const std::vector<Continuation>& hypotheses) {
  {
    const auto scope = context_.scope("rows");
    const bool is_first = hypotheses[0].parent == kNoIndex;
    const int first_step = sequences_.extent().width;  // The steps start at this row of a StateSequence.
    sequences_.set(std::vector<int>(hypotheses.size(), 1));
    attention_.prepare(source_starts_, sequences_.by_sentence([&](int i) { return hypotheses[i].sentence; }));
    origins_.upload(sequences_.by_slot(
        kNoIndex, [&](int i) { return is_first ? hypotheses[i].sentence : first_step + hypotheses[i].parent; }));
    input_.prepare(
        sequences_, [&](int i, int /*step*/) { return hypotheses[i].word; },
        [&](int i, int /*step*/, int feature) {
          return is_first ? labels_.first_read() : hypotheses[i].labels[feature];
        });
    word_projection_.prepare({});
    is_first ? start_from_source() : start_from_last_step();
  }
  if (projection_table_) {
    const Matrix vectors = sequences_.all(vectors_);
    input_.forward(vectors);
    const auto scope = context_.scope("input");
    projection_table_->forward(input_.words(), vectors, layers_.front().gates());
  } else {
    project_words();
  }
  run();
  return output_.at(0).top(static_cast<int>(hypotheses.size()));
}

void Decoder::start_from_source() const {
  const Indices origins = origins_.uploaded();
  std::vector<RowMove> moves{{.output = output_.initial()}};
  for (int index = 0; index < std::ssize(layers_); ++index) {
    const RnnLayer& layer = layers_[index];
    moves.push_back({hidden_of(first_state_, options_, index), origins, layer.hidden().initial()});
    if (layer.has_cell()) moves.push_back({cell_of(first_state_, options_, index), origins, layer.cell().initial()});
  }
  context_.move_rows(moves);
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
  context_.move_rows(moves);
}

void Decoder::project_words() const {
  const Matrix vectors = sequences_.all(vectors_);
  input_.forward(vectors);
  const auto scope = context_.scope("input");
  drop_vectors(vectors);
  word_projection_.forward(vectors, layers_.front().gates());
}

Work Decoder::count_loop() const {
  Work total;
  for (const auto& block : blocks_) {
    const Work work = block->work();
    context_.count_steps(block->node(), work);
    total += work;
  }
  return total;
}

void Decoder::run() const {
  {
    const auto scope = context_.scope("recurrence");
    context_.count_steps(blocks_.front()->node(), word_projection_.step_work());
    sequences_.forward(this, count_loop(), [this](int step) {
      for (const auto& block : blocks_) {
        const auto block_scope = context_.step_scope(block->node());
        if (block == blocks_.front()) word_projection_.forward_step(step, layers_.front().gates());
        block->forward(step);
      }
    });
  }
  if (!after_loop_) return;
  const auto scope = context_.scope(after_loop_->node(), after_loop_->work());
  after_loop_->forward(kAllSteps);
}

void Decoder::run_backward() const {
  if (after_loop_) {
    const auto scope = context_.scope(after_loop_->node(), after_loop_->work());
    after_loop_->backward(kAllSteps);
  }
  const auto scope = context_.scope("recurrence");
  sequences_.backward(this, count_loop(), [this](int step) {
    for (const auto& block : std::views::reverse(blocks_)) {
      const auto block_scope = context_.step_scope(block->node());
      block->backward(step);
    }
  });
}

void Decoder::drop_vectors(Matrix vectors) const {
  if (!options_.dropout_input || !sequences_.drops()) return;
  context_.backend.dropout(vectors, sequences_.input_dropout(decoder_dropout(0)), vectors, Write::overwrite);
}

void Decoder::backward(const Encoding& source_gradient, Write write) {
  clear_gradients();
  run_backward();
  attention_.end_backward(layers_.back().hidden().steps(), source_gradient.output, write);
  const Matrix summed = weight_gradients(write);
  first_state_gradient(bridge_.gradient(source_gradient.state));
  bridge_.backward(source_gradient.state, write);
  const Matrix gradient = sequences_.all(vectors_).without_bf16();
  {
    const auto scope = context_.scope("input");
    word_projection_.backward(summed, gradient);
    if (residual_gradient_.present()) context_.backend.copy(sequences_.all(residual_gradient_), gradient, Write::add);
    drop_vectors(gradient);
  }
  input_.backward(gradient);
}

// The generator has already left its part in the steps' rows of the output's gradient.
void Decoder::clear_gradients() const {
  const auto scope = context_.scope("rows");
  std::vector<RowMove> moves{{.output = output_gradient_.initial()}};
  for (const RnnLayer& layer : layers_) {
    for (const RowMove& move : layer.gradient_clearing()) moves.push_back(move);
  }
  for (const StateSequence& gradient : inner_gradients_) moves.push_back({.output = gradient.in_use()});
  context_.move_rows(moves);
}

Matrix Decoder::weight_gradients(Write write) const {
  const auto scope = context_.scope("weights");
  const RnnLayer& first = layers_.front();
  const Matrix summed = word_projection_.weight_gradient(first.gate_gradients(), sequences_.all(vectors_), write);
  for (const RnnLayer& layer : layers_) {
    const Matrix gradients = &layer == &first ? summed : layer.gate_gradients();
    context_.count(layer.gradient_work(gradients.rows));
    layer.end_backward(gradients, write);
  }
  return summed;
}

void Decoder::first_state_gradient(Matrix gradient) const {
  const auto scope = context_.scope("rows");
  const Indices slots = slots_.uploaded();
  std::vector<RowMove> moves;
  for (int index = 0; index < std::ssize(layers_); ++index) {
    const RnnLayer& layer = layers_[index];
    moves.push_back({layer.hidden_gradient().initial(), slots, hidden_of(gradient, options_, index)});
    if (layer.has_cell()) moves.push_back({layer.cell_gradient().initial(), slots, cell_of(gradient, options_, index)});
  }
  context_.move_rows(moves);
}

}  // namespace nmt
