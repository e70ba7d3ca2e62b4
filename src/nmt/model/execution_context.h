#pragma once

#include <algorithm>
#include <string_view>

#include "kernels/backend.h"
#include "kernels/pass_scope.h"
#include "kernels/workspace.h"
#include "profiler/profiler.h"

namespace nmt {

using kernels::IndexBuffer;
using kernels::Indices;
using kernels::kNoIndex;
using kernels::Matrix;
using kernels::MatrixPair;
using kernels::RowMove;
using kernels::SequenceLayout;
using kernels::Write;

// The buffers of the encoder or the decoder hold this many sentences, time steps and rows.
struct Extent {
  int width = 0;
  int steps = 0;
  int rows = 0;

  void include(Extent other) {
    *this = {std::max(width, other.width), std::max(steps, other.steps), std::max(rows, other.rows)};
  }
  void include(const SequenceLayout& layout) { include(Extent{layout.width(), layout.steps(), layout.rows()}); }

  bool operator==(const Extent&) const = default;
};

// The layers of a network share this back end, memory and profiler.
struct ExecutionContext {
  kernels::Backend& backend;
  kernels::Workspace& workspace;
  kernels::Purpose purpose;
  profiler::Profiler* profiler;

  [[nodiscard]] bool training() const { return purpose == kernels::Purpose::training; }

  [[nodiscard]] Matrix matrix_if(bool needed, int rows, int cols) const {
    return needed ? workspace.matrix(rows, cols) : Matrix{};
  }
  [[nodiscard]] Matrix operand_if(bool needed, int rows, int cols) const {
    return needed ? workspace.operand(rows, cols) : Matrix{};
  }
  // Allocates a buffer that only the backward pass uses.
  [[nodiscard]] Matrix training_matrix(int rows, int cols) const { return matrix_if(training(), rows, cols); }

  // `flops` counts useful work, which is the GEMMs' multiplications and additions on real tokens.
  [[nodiscard]] profiler::Scope scope(std::string_view name, double flops = 0) const {
    return {profiler, name, {flops}};
  }
  [[nodiscard]] kernels::PassScope scope(std::string_view node, std::string_view pass) const {
    return {profiler, node, pass};
  }
  // Opens a scope inside a time loop. A back end that records its loops leaves the time with the loop's own scope.
  [[nodiscard]] profiler::Scope step_scope(std::string_view name) const {
    return {backend.traits().records_sequences ? nullptr : profiler, name};
  }
  void count(profiler::Work work, std::initializer_list<std::string_view> path = {}) const {
    if (profiler != nullptr) profiler->count(work, path);
  }
  // Counts the FLOPs of a step scope over the whole loop.
  void count_steps(std::string_view name, double flops) const {
    backend.traits().records_sequences ? count({flops}) : count({flops}, {name});
  }
};

}  // namespace nmt
