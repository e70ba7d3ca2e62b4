#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "nmt/model/attention.h"
#include "nmt/model/rnn_layer.h"

namespace nmt {

// A port is where an activation that passes between blocks lies at each time step, and where its gradient does.
struct Port {
  std::function<Matrix(int step)> values;
  std::function<Matrix(int step)> gradient;

  // `at` gives the rows that a step writes, and `before` those that it reads from the step before.
  static Port at(const StateSequence& values, const StateSequence& gradient) {
    return {std::bind_front(&StateSequence::at, values), std::bind_front(&StateSequence::at, gradient)};
  }
  static Port before(const StateSequence& values, const StateSequence& gradient) {
    return {std::bind_front(&StateSequence::before, values), std::bind_front(&StateSequence::before, gradient)};
  }
};

// A port behind a dropout mask, which the block that writes there applies on the way.
struct DropoutPort {
  Port port;
  const SequenceBatch& sequences;
  int dropout_id;

  [[nodiscard]] kernels::Dropped values(int step) const {
    return {port.values(step), sequences.dropout_at(step, dropout_id)};
  }
  [[nodiscard]] kernels::Dropped gradient(int step) const {
    return {port.gradient(step), sequences.dropout_at(step, dropout_id)};
  }
};

// One piece of the decoder's time step. A step runs its blocks in order, and its backward pass runs them in reverse.
class DecoderBlock {
 public:
  virtual ~DecoderBlock() = default;

  // Names the profile node that gets the block's time and work.
  [[nodiscard]] virtual std::string_view node() const { return "cells"; }
  // Counts the work of all the batch's steps, for one pass (forward or backward).
  [[nodiscard]] virtual Work work() const = 0;

  virtual void forward(int step) const = 0;
  virtual void backward(int step) const = 0;
};

// Runs a recurrent layer. Unless it is the top one, it also writes the next layer's input.
class CellBlock final : public DecoderBlock {
 public:
  CellBlock(const RnnLayer& layer, std::optional<DropoutPort> above) : layer_(layer), above_(std::move(above)) {}

  [[nodiscard]] Work work() const override { return layer_.step_work(); }
  void forward(int step) const override { layer_.forward(step, above_ ? above_->values(step) : kernels::Dropped{}); }
  void backward(int step) const override {
    layer_.backward(step, above_ ? above_->gradient(step) : kernels::Dropped{});
  }

 private:
  const RnnLayer& layer_;
  std::optional<DropoutPort> above_;
};

// Passes an activation on through dropout. Dropout is linear, so a residual sum can go through it a term at a time.
class DropoutBlock final : public DecoderBlock {
 public:
  // A block that comes earlier in a pass overwrites a shared buffer, and one that comes later adds to it.
  struct Writes {
    Write forward;
    Write backward;
  };

  DropoutBlock(kernels::Backend& backend, Port from, DropoutPort to, Writes writes)
      : backend_(backend), from_(std::move(from)), to_(std::move(to)), writes_(writes) {}

  [[nodiscard]] Work work() const override {
    const SequenceLayout& layout = to_.sequences.layout();
    return traffic(2.0 * layout.tokens() * from_.values(0).cols, layout.longest());
  }
  void forward(int step) const override {
    const kernels::Dropped output = to_.values(step);
    backend_.dropout(from_.values(step), output.mask, output.values, writes_.forward);
  }
  void backward(int step) const override {
    const kernels::Dropped gradient = to_.gradient(step);
    backend_.dropout(gradient.values, gradient.mask, from_.gradient(step), writes_.backward);
  }

 private:
  kernels::Backend& backend_;
  Port from_;
  DropoutPort to_;
  Writes writes_;
};

// Attends to the source from a layer's hidden state.
class AttentionBlock final : public DecoderBlock {
 public:
  AttentionBlock(const Attention& attention, Port state, DropoutPort output)
      : attention_(attention), state_(std::move(state)), output_(std::move(output)) {}

  [[nodiscard]] std::string_view node() const override { return "attention"; }
  [[nodiscard]] Work work() const override { return attention_.step_work(); }
  void forward(int step) const override { attention_.forward(step, state_.values(step), output_.values(step)); }
  void backward(int step) const override { attention_.backward(step, output_.gradient(step), state_.gradient(step)); }

 private:
  const Attention& attention_;
  Port state_;
  DropoutPort output_;
};

}  // namespace nmt
