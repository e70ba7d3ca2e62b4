#include "nmt/model/stepped_rnn.h"

#include <functional>

#include "nmt/model/input_projection.h"

namespace nmt {
namespace {

class SteppedRnn final : public kernels::RnnPass {
 public:
  SteppedRnn(const ExecutionContext& context, const SequenceBatch& sequences, const RnnParameters& parameters, int id,
             int words)
      : context_(context),
        sequences_(sequences),
        input_projection_(context, sequences, Linear(context, *parameters.input, sequences.extent().rows), words),
        layer_(context, sequences, parameters, RnnLayer::Start::zero, id),
        input_(context.workspace.operand(sequences.extent().rows, parameters.input->cols())),
        last_cell_(context.matrix_if(layer_.has_cell(), sequences.extent().width, parameters.recurrent->cols())),
        last_rows_(context.workspace.indices(sequences.extent().width)),
        ending_slots_(context.workspace.indices(sequences.extent().rows)) {}

  // The input and the last cell lend their memory to their gradients.
  [[nodiscard]] kernels::RnnBuffers values() const override { return {input_, layer_.hidden().capacity(), last_cell_}; }
  [[nodiscard]] kernels::RnnBuffers gradients() const override {
    return {input_.without_bf16(), layer_.hidden_gradient().capacity(), last_cell_};
  }

  void prepare(const SequenceLayout& layout) override {
    if (!layer_.has_cell()) return;
    const auto last = [&](int sentence) { return layout.length(sentence) - 1; };
    last_rows_.upload(sequences_.by_slot(kNoIndex, [&](int s) { return layout.row(s, last(s)); }));
    if (!context_.training()) return;
    ending_slots_.upload(
        sequences_.by_row(kNoIndex, [&](int s, int step) { return step == last(s) ? layout.slot(s) : kNoIndex; }));
  }

  void prepare_words(const std::vector<std::int32_t>& words) override { input_projection_.prepare(words); }

  void forward(const SequenceLayout& layout) override {
    {
      const auto scope = context_.scope("input");
      input_projection_.forward(sequences_.all(input_), layer_.gates());
    }
    const Work work = layer_.step_work() + input_projection_.step_work();
    const auto scope = context_.scope("recurrence", work);
    sequences_.forward(this, work, [&](int step) {
      input_projection_.forward_step(step, layer_.gates());
      layer_.forward(step);
    });
    if (!layer_.has_cell()) return;
    context_.backend.gather_rows(layer_.cell().steps(), last_rows_.uploaded(), last_cell_.top(layout.width()),
                                 Write::overwrite);
  }

  void backward(const SequenceLayout& /*layout*/, Write write) override {
    {
      const auto scope = context_.scope("recurrence", layer_.step_work());
      std::vector<RowMove> moves = layer_.gradient_clearing();
      if (layer_.has_cell()) moves.push_back({last_cell_, ending_slots_.uploaded(), layer_.cell_gradient().steps()});
      context_.backend.move_rows(moves);
      sequences_.backward(this, layer_.step_work(), [&](int step) { layer_.backward(step); });
    }
    Matrix summed;
    {
      const auto scope = context_.scope("weights");
      summed = input_projection_.weight_gradient(layer_.gate_gradients(), sequences_.all(input_), write);
      context_.count(layer_.gradient_work(summed.rows));
      layer_.end_backward(summed, write);
    }
    const auto scope = context_.scope("input");
    input_projection_.backward(summed, sequences_.all(gradients().input));
  }

 private:
  ExecutionContext context_;
  const SequenceBatch& sequences_;
  InputProjection input_projection_;
  RnnLayer layer_;
  Matrix input_;
  Matrix last_cell_;
  IndexBuffer last_rows_;     // slot -> its last row
  IndexBuffer ending_slots_;  // row -> the slot that ends there
};

// A fused layer runs all its GEMMs in one call, so the profile charges them all to the recurrence.
class ProfiledRnn final : public kernels::RnnPass {
 public:
  ProfiledRnn(const ExecutionContext& context, const RnnParameters& parameters, std::unique_ptr<kernels::RnnPass> fused)
      : context_(context), parameters_(parameters), fused_(std::move(fused)) {}

  [[nodiscard]] kernels::RnnBuffers values() const override { return fused_->values(); }
  [[nodiscard]] kernels::RnnBuffers gradients() const override { return fused_->gradients(); }

  void prepare(const SequenceLayout& layout) override { fused_->prepare(layout); }

  void forward(const SequenceLayout& layout) override {
    const auto scope = context_.scope("recurrence", pass_work(layout));
    fused_->forward(layout);
  }

  void backward(const SequenceLayout& layout, Write write) override {
    const auto scope = context_.scope("recurrence", pass_work(layout) + gradient_work(layout));
    fused_->backward(layout, write);
  }

 private:
  [[nodiscard]] Work pass_work(const SequenceLayout& layout) const {
    const Matrix recurrent = parameters_.recurrent->value();
    return gemm_work(context_.backend, parameters_.input->value(), layout.tokens()) +
           gemm_work(context_.backend, recurrent, layout.tokens() - layout.sentences(), layout.longest() - 1) +
           cell_work(recurrent, layout.tokens(), layout.longest());
  }
  [[nodiscard]] Work gradient_work(const SequenceLayout& layout) const {
    return weight_gradient_work(parameters_.input->value(), layout.tokens()) +
           weight_gradient_work(parameters_.recurrent->value(), layout.tokens() - layout.sentences());
  }

  ExecutionContext context_;
  RnnParameters parameters_;
  std::unique_ptr<kernels::RnnPass> fused_;
};

}  // namespace

std::unique_ptr<kernels::RnnPass> make_rnn_pass(const ExecutionContext& context, const SequenceBatch& sequences,
                                                const RnnParameters& parameters, int id, int words) {
  // A fused layer has no place for a mask inside its recurrence.
  if (sequences.variational()) return std::make_unique<SteppedRnn>(context, sequences, parameters, id, words);
  const auto all = [&](const auto& part) {
    return kernels::RnnMatrices{std::invoke(part, parameters.input), std::invoke(part, parameters.recurrent),
                                std::invoke(part, parameters.input_bias), std::invoke(part, parameters.recurrent_bias)};
  };
  const Extent extent = sequences.extent();
  auto fused =
      context.backend.fused_rnn({.cell = parameters.cell,
                                 .weights = all(&Parameter::value),
                                 .gradients = context.training() ? all(&Parameter::gradient) : kernels::RnnMatrices{},
                                 .max_width = extent.width,
                                 .max_steps = extent.steps,
                                 .max_rows = extent.rows});
  if (fused) return std::make_unique<ProfiledRnn>(context, parameters, std::move(fused));
  return std::make_unique<SteppedRnn>(context, sequences, parameters, id, words);
}

}  // namespace nmt
