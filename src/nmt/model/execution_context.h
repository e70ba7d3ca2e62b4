#pragma once

#include <algorithm>
#include <string_view>

#include "kernels/backend.h"
#include "kernels/pass_scope.h"
#include "kernels/workspace.h"
#include "nmt/model/work.h"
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

  [[nodiscard]] ExecutionContext with(kernels::Workspace& memory) const { return {backend, memory, purpose, profiler}; }

  [[nodiscard]] Matrix matrix_if(bool needed, int rows, int cols) const {
    return needed ? workspace.matrix(rows, cols) : Matrix{};
  }
  [[nodiscard]] Matrix operand_if(bool needed, int rows, int cols) const {
    return needed ? workspace.operand(rows, cols) : Matrix{};
  }
  // Allocates a buffer that only the backward pass uses.
  [[nodiscard]] Matrix training_matrix(int rows, int cols) const { return matrix_if(training(), rows, cols); }

  [[nodiscard]] profiler::Scope scope(std::string_view name, const Work& work = {}) const {
    return {profiler, name, work};
  }
  [[nodiscard]] kernels::PassScope scope(std::string_view node, std::string_view pass) const {
    return {profiler, node, pass};
  }
  // Opens a scope inside a time loop. A back end that records its loops leaves the time with the loop's own scope.
  [[nodiscard]] profiler::Scope step_scope(std::string_view name) const {
    return {backend.traits().records_sequences ? nullptr : profiler, name};
  }
  void count(const Work& work, std::initializer_list<std::string_view> path = {}) const {
    if (profiler != nullptr) profiler->count(work, path);
  }
  // Makes the moves and counts them. This is the one count that includes any padding.
  void move_rows(const std::vector<RowMove>& moves) const {
    double values = 0;
    for (const RowMove& move : moves) {
      const int rows = move.rows.present() ? move.rows.size : move.output.rows;
      values += (move.source.present() ? 2.0 : 1.0) * rows * move.output.cols;
    }
    count(traffic(values));
    backend.move_rows(moves);
  }
  // Counts the work of a step scope over the whole loop.
  void count_steps(std::string_view name, const Work& work) const {
    backend.traits().records_sequences ? count(work) : count(work, {name});
  }
};

}  // namespace nmt
