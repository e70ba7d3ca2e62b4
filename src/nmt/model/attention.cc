#include "nmt/model/attention.h"

namespace nmt {

Attention::Parameters::Parameters(const ParameterList::Module& module, AttentionType type, int units) {
  const bool concat = type == AttentionType::concat;
  if (type != AttentionType::dot) query = module.declare("attention_query.weight", {units, concat ? 2 * units : units});
  if (concat) scorer = module.declare("attention_score.weight", {1, units});
  output = module.declare("attention_out.weight", {units, 2 * units});
}

Attention::Attention(const ExecutionContext& context, const SequenceBatch& sequences, const Parameters& parameters,
                     Extent source, bool in_loop)
    : context_(context),
      sequences_(sequences),
      in_loop_(in_loop),
      scorer_(parameters.scorer),
      value_projection_(context, *parameters.output, source.rows, 0, parameters.output->rows()),
      state_projection_(context, *parameters.output, sequences.extent().rows, parameters.output->rows(),
                        parameters.output->rows()),
      keys_(context.workspace.operand(source.rows, parameters.output->rows())),
      values_(context.workspace.operand(source.rows, keys_.cols)),
      weights_(context.workspace.matrix(sequences.extent().rows, source.steps)),
      activation_(context.workspace.matrix(sequences.extent().rows, keys_.cols)),
      sum_gradient_(context.operand_if(context.training(), sequences.extent().rows, keys_.cols)),
      score_gradient_(context.training_matrix(sequences.extent().rows, source.steps)),
      queries_(context.matrix_if(scorer_ != nullptr, sequences.extent().rows, keys_.cols)),
      query_gradient_(context.operand_if(queries_.present() && context.training(), queries_.rows, keys_.cols)),
      scorer_gradient_(context.matrix_if(query_gradient_.present(), queries_.rows, keys_.cols)),
      span_first_(context.workspace.indices(in_loop ? sequences.extent().width : sequences.extent().rows)),
      span_length_(context.workspace.indices(in_loop ? sequences.extent().width : sequences.extent().rows)),
      source_first_(context.workspace.indices(sequences.extent().width)),
      source_length_(context.workspace.indices(sequences.extent().width)),
      group_offsets_(context.workspace.indices(sequences.extent().width + 1)),
      group_members_(context.workspace.indices(sequences.extent().rows)) {
  if (parameters.query == nullptr) return;
  const int size = keys_.cols;
  key_.emplace(context, *parameters.query, source.rows, scorer_ != nullptr ? size : 0, size);
  if (scorer_ != nullptr) query_.emplace(context, *parameters.query, sequences.extent().rows, 0, size);
}

// General attention's keys use Wq untransposed, so for them a Linear's forward and backward GEMMs change places.
void Attention::read_source(const Encoding& source) {
  source_ = source;
  const auto scope = context_.scope("attention", source_work());
  const Matrix keys = keys_.top(source.output.rows).without_bf16();
  if (!key_) {
    context_.backend.copy(source.output, keys, Write::overwrite);
  } else if (query_) {
    key_->forward(source.output, keys, Write::overwrite);
  } else {
    key_->backward(source.output, keys, Write::overwrite);
  }
  value_projection_.forward(source.output, values_.top(source.output.rows).without_bf16(), Write::overwrite);
}

void Attention::backward_keys(Matrix key_gradient, Matrix source_gradient, Write write) const {
  if (!key_) {
    context_.backend.copy(key_gradient, source_gradient, Write::overwrite);
  } else if (query_) {
    key_->weight_gradient(key_gradient, source_.output, write);
    key_->backward(key_gradient, source_gradient, Write::overwrite);
  } else {
    key_->weight_gradient(source_.output, key_gradient, write);
    key_->forward(key_gradient, source_gradient, Write::overwrite);
  }
}

void Attention::prepare(const std::vector<std::int32_t>& starts, const std::vector<std::int32_t>& sources) {
  const auto by_query = [&](const auto& value) {
    return in_loop_ ? sequences_.by_slot(0, value)
                    : sequences_.by_row(0, [&](int s, int /*step*/) { return value(s); });
  };
  span_first_.upload(by_query([&](int s) { return starts[sources[s]]; }));
  span_length_.upload(by_query([&](int s) { return starts[sources[s] + 1] - starts[sources[s]]; }));
  if (!in_loop_ || context_.training()) group_members_.upload(sequences_.rows_by_sentence());
  attended_ = 0;
  for (int s = 0; s < sequences_.layout().sentences(); ++s) {
    attended_ += static_cast<double>(sequences_.layout().length(s)) * (starts[sources[s] + 1] - starts[sources[s]]);
  }
}

void Attention::prepare_backward(const std::vector<std::int32_t>& starts) {
  group_offsets_.upload(sequences_.sentence_starts());
  source_first_.upload(sequences_.by_sentence([&](int s) { return starts[s]; }));
  source_length_.upload(sequences_.by_sentence([&](int s) { return starts[s + 1] - starts[s]; }));
}

void Attention::forward(int step, Matrix state, const kernels::Dropped& output) const {
  const Matrix queries = query_ ? sequences_.at(step, queries_) : state;
  if (query_) query_->forward(state, queries, Write::overwrite);
  context_.backend.attention_forward({.memory = memory(step),
                                      .queries = queries,
                                      .states = state,
                                      .state_weight = &state_projection_.weight(),
                                      .weights = sequences_.at(step, weights_),
                                      .activation = sequences_.at(step, activation_),
                                      .output = output});
}

void Attention::backward(int step, const kernels::Dropped& output_gradient, Matrix state_gradient) const {
  kernels::AttentionBackward attention{.memory = memory(step),
                                       .state_weight = &state_projection_.weight(),
                                       .weights = sequences_.at(step, weights_),
                                       .activation = sequences_.at(step, activation_),
                                       .output_gradient = output_gradient,
                                       .sum_gradient = sequences_.at(step, sum_gradient_),
                                       .score_gradient = sequences_.at(step, score_gradient_),
                                       .state_gradient = state_gradient,
                                       .query_gradient = state_gradient};
  if (!query_) return context_.backend.attention_backward(attention);
  attention.queries = sequences_.at(step, queries_);
  attention.query_gradient = sequences_.at(step, query_gradient_);
  attention.scorer_gradient = sequences_.at(step, scorer_gradient_);
  context_.backend.zero(attention.query_gradient);
  context_.backend.attention_backward(attention);
  query_->backward(attention.query_gradient, state_gradient, Write::add);
}

void Attention::end_backward(Matrix states, Matrix source_gradient, Write write) {
  const auto scope = context_.scope("attention", gradient_work());
  const Matrix gradient = sequences_.all(sum_gradient_);
  state_projection_.weight_gradient(gradient, states, write);
  if (query_) {
    query_->weight_gradient(sequences_.all(query_gradient_), states, write);
    context_.backend.sum_rows(sequences_.all(scorer_gradient_), scorer_->gradient, write);
  }

  const kernels::RowGroups sentences{group_offsets_.uploaded(), group_members_.uploaded()};
  const kernels::Spans spans{source_first_.uploaded(), source_length_.uploaded()};
  const Matrix key_gradient = keys_.top(source_.output.rows);
  const Matrix value_gradient = values_.top(source_.output.rows);
  context_.backend.attention_backward_memory({sentences, spans, sequences_.all(score_gradient_),
                                              query_ ? sequences_.all(queries_) : states, key_gradient, scorer()});
  context_.backend.attention_backward_memory({sentences, spans, sequences_.all(weights_), gradient, value_gradient});

  backward_keys(key_gradient, source_gradient, write);
  value_projection_.weight_gradient(value_gradient, source_.output, write);
  value_projection_.backward(value_gradient, source_gradient, Write::add);
}

// Each pair has a score and a term of the weighted sum, which read a key and a value.
Work Attention::mixing_work(int kernels) const {
  return traffic(2 * attended_ * keys_.cols, kernels) + Work{.operations = 4 * attended_ * keys_.cols};
}

Work Attention::step_work() const {
  const SequenceLayout& layout = sequences_.layout();
  const int calls = in_loop_ ? layout.longest() : 1;
  return (query_ ? 2 : 1) * state_projection_.work(layout.tokens(), calls) + mixing_work(calls);
}

Work Attention::gradient_work() const {
  return (query_ ? 2 : 1) * state_projection_.gradient_work(sequences_.layout().tokens()) + mixing_work(2) +
         (key_ ? 2 : 1) * value_projection_.gradient_work(source_.output.rows) + source_work();
}

kernels::AttentionMemory Attention::memory(int step) const {
  const kernels::Spans spans{span_first_.uploaded(), span_length_.uploaded()};
  if (in_loop_) return {keys_, values_, spans.range(0, sequences_.layout().rows_at(step)), scorer()};
  // With padding, the sentences' rows are not all the rows.
  return {keys_, values_, spans, scorer(),
          context_.backend.traits().pads_sequences ? Indices{} : group_members_.uploaded()};
}

}  // namespace nmt
