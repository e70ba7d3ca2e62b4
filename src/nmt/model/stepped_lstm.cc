#include "nmt/model/stepped_lstm.h"

#include "nmt/model/lstm_layer.h"

namespace nmt {
namespace {

class SteppedLstm final : public kernels::LstmPass {
 public:
  SteppedLstm(const Context& context, const Timeline& timeline, const LstmWeights& weights)
      : context_(context),
        timeline_(timeline),
        input_product_(context, *weights.input, timeline.extent().rows),
        lstm_(context, timeline, weights, LstmLayer::Start::zero),
        input_(context.workspace.matrix(timeline.extent().rows, weights.input->cols)),
        last_cell_(context.workspace.matrix(timeline.extent().width, weights.recurrent->cols)),
        rows_(context.workspace.indices(timeline.extent().rows)) {}

  // The input and the last cell lend their memory to their gradients.
  [[nodiscard]] kernels::LstmBuffers values() const override { return {input_, lstm_.hidden().room(), last_cell_}; }
  [[nodiscard]] kernels::LstmBuffers gradients() const override {
    return {input_, lstm_.hidden_gradient().room(), last_cell_};
  }

  void forward(const SequenceLayout& layout) override {
    {
      const auto scope = context_.scope("input", input_product_.operations(layout.tokens()));
      input_product_.forward(timeline_.all(input_), lstm_.gates(), Write::overwrite);
    }
    const auto scope = context_.scope("recurrence", lstm_.operations());
    timeline_.forward(nullptr, [&](int step) { lstm_.forward(step); });
    const auto last_row = [&](int sentence) { return layout.row(sentence, layout.length(sentence) - 1); };
    context_.backend.gather_rows(lstm_.cell().steps(), rows_.upload(timeline_.by_slot(kNoIndex, last_row)),
                                 last_cell_.top(layout.width()), Write::overwrite);
  }

  void backward(const SequenceLayout& layout, Write write) override {
    const auto ending_slot = [&](int s, int step) { return step == layout.length(s) - 1 ? layout.slot(s) : kNoIndex; };
    const double input_operations = input_product_.operations(layout.tokens());
    {
      const auto scope = context_.scope("recurrence", lstm_.operations());
      context_.backend.zero(lstm_.cell_gradient().initial());
      context_.backend.gather_rows(last_cell_, rows_.upload(timeline_.by_row(kNoIndex, ending_slot)),
                                   lstm_.cell_gradient().steps(), Write::overwrite);
      timeline_.backward(nullptr, [&](int step) { lstm_.backward(step); });
    }
    {
      const auto scope = context_.scope("weights", lstm_.operations() + input_operations);
      lstm_.end_backward(write);
      input_product_.weight_gradient(lstm_.gates(), timeline_.all(input_), write);
    }
    const auto scope = context_.scope("input", input_operations);
    input_product_.backward(lstm_.gates(), timeline_.all(input_), Write::overwrite);
  }

 private:
  Context context_;
  const Timeline& timeline_;
  Linear input_product_;
  LstmLayer lstm_;
  Matrix input_;
  Matrix last_cell_;
  IndexBuffer rows_;
};

// A fused layer does all its products in one call, so the profile charges them all to the recurrence.
class ProfiledLstm final : public kernels::LstmPass {
 public:
  ProfiledLstm(const Context& context, const LstmWeights& weights, std::unique_ptr<kernels::LstmPass> fused)
      : context_(context), weights_(weights), fused_(std::move(fused)) {}

  [[nodiscard]] kernels::LstmBuffers values() const override { return fused_->values(); }
  [[nodiscard]] kernels::LstmBuffers gradients() const override { return fused_->gradients(); }

  void forward(const SequenceLayout& layout) override {
    const auto scope = context_.scope("recurrence", operations(layout));
    fused_->forward(layout);
  }

  void backward(const SequenceLayout& layout, Write write) override {
    const auto scope = context_.scope("recurrence", 2 * operations(layout));
    fused_->backward(layout, write);
  }

 private:
  [[nodiscard]] double operations(const SequenceLayout& layout) const {
    return 2.0 * static_cast<double>(layout.tokens() * weights_.input->value.size() +
                                     (layout.tokens() - layout.sentences()) * weights_.recurrent->value.size());
  }

  Context context_;
  LstmWeights weights_;
  std::unique_ptr<kernels::LstmPass> fused_;
};

}  // namespace

std::unique_ptr<kernels::LstmPass> make_lstm_pass(const Context& context, const Timeline& timeline,
                                                  const LstmWeights& weights) {
  const auto all = [&](Matrix Parameter::* part) {
    return kernels::LstmMatrices{weights.input->*part, weights.recurrent->*part, weights.input_bias->*part,
                                 weights.recurrent_bias->*part};
  };
  const Extent extent = timeline.extent();
  auto fused =
      context.backend.fused_lstm({.weights = all(&Parameter::value),
                                  .gradients = context.training() ? all(&Parameter::gradient) : kernels::LstmMatrices{},
                                  .max_width = extent.width,
                                  .max_steps = extent.steps,
                                  .max_rows = extent.rows});
  if (fused) return std::make_unique<ProfiledLstm>(context, weights, std::move(fused));
  return std::make_unique<SteppedLstm>(context, timeline, weights);
}

}  // namespace nmt
