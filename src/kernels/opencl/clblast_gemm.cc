#include "kernels/opencl/clblast_gemm.h"

#include <clblast.h>

#include <bit>
#include <cmath>

#include "kernels/opencl/shapes.h"
#include "kernels/peak_trials.h"

namespace nmt::kernels::opencl {
namespace {

constexpr Orientation kPlain = Orientation::plain;

// CLBlast's statuses extend OpenCL's.
void check_clblast(clblast::StatusCode status, const char* action) { check(static_cast<cl_int>(status), action); }

// CLBlast's tables assume what nearly every GPU has. A device with less gets small square groups and few tiles.
void fit_work_groups(const Device& device) {
  constexpr int kAssumedWorkItems = 256;
  constexpr std::size_t kAssumedLocalBytes = 32'768;
  if (device.most_work_items >= kAssumedWorkItems &&
      device.handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() >= kAssumedLocalBytes)
    return;
  const std::size_t side = std::bit_floor(static_cast<std::size_t>(std::sqrt(device.group_size)));
  const auto set = [&](const char* kernel, const std::unordered_map<std::string, std::size_t>& parameters) {
    check_clblast(clblast::OverrideParameters(device.handle(), kernel, clblast::Precision::kSingle, parameters),
                  "fit CLBlast to the device");
  };
  // clang-format off
  set("Xgemm", {{"MDIMA", side}, {"MDIMC", side}, {"NDIMB", side}, {"NDIMC", side}, {"MWG", 4 * side}, {"NWG", 4 * side},
                {"KWG", 16}, {"KWI", 2}, {"VWM", 1}, {"VWN", 1}, {"SA", 0}, {"SB", 0}, {"STRM", 0}, {"STRN", 0},
                {"GEMMK", 0}, {"KREG", 1}});
  set("XgemmDirect", {{"MDIMAD", side}, {"MDIMCD", side}, {"NDIMBD", side}, {"NDIMCD", side}, {"WGD", side}, {"KWID", 1},
                      {"VWMD", 1}, {"VWND", 1}, {"PADA", 1}, {"PADB", 1}});
  // clang-format on
  set("Copy", {{"COPY_DIMX", side}, {"COPY_DIMY", side}, {"COPY_VW", 1}, {"COPY_WPT", 1}});
  set("Pad", {{"PAD_DIMX", side}, {"PAD_DIMY", side}, {"PAD_WPTX", 1}, {"PAD_WPTY", 1}});
  set("Transpose", {{"TRA_DIM", side}, {"TRA_WPT", 1}, {"TRA_PAD", 0}, {"TRA_SHUFFLE", 0}});
  set("Padtranspose", {{"PADTRA_TILE", side}, {"PADTRA_WPT", 1}, {"PADTRA_PAD", 0}});
}

// CLBlast would release its kernels among the exit handlers, when a driver may have shut down already. A thread's own
// objects are destroyed before those run.
void release_kernels_before_exit() {
  struct Releaser {
    ~Releaser() { clblast::ClearCache(); }
  };
  thread_local const Releaser releaser;
}

clblast::Transpose transpose_of(Orientation orientation) {
  return orientation == kPlain ? clblast::Transpose::kNo : clblast::Transpose::kYes;
}

// Returns a range of the rows, or of the columns, that an operand has once it is oriented.
Matrix oriented_rows(Matrix operand, Orientation orientation, int first, int count) {
  return orientation == kPlain ? operand.row_range(first, count) : operand.columns(first, count);
}
Matrix oriented_columns(Matrix operand, Orientation orientation, int first, int count) {
  return orientation == kPlain ? operand.columns(first, count) : operand.row_range(first, count);
}

// Zeros draw less power, and so run faster than real data can.
Matrix square_of_noise(CommandQueue& queue, gpu::DeviceBuffer& memory, int side) {
  const Matrix square = memory.matrix(side, side);
  std::vector<float> values(square.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  queue.start_write(values.data(), square);
  queue.wait();
  return square;
}

}  // namespace

Clblast::Clblast(CommandQueue& queue)
    : queue_(queue), most_scratch_(std::min(kMostScratchBytes, queue.device().largest_buffer)), scratch_(queue) {
  release_kernels_before_exit();
  fit_work_groups(queue.device());
  gpu::DeviceBuffer operand(queue);
  gpu::DeviceBuffer result(queue);
  const Matrix one = square_of_noise(queue, operand, 1);
  try {
    gemm(one, kPlain, one, Orientation::transposed, result.matrix(1, 1), Write::overwrite);
    queue.wait();
  } catch (const std::runtime_error& error) {
    throw build_failure(queue.device(), std::string("With CLBlast's, ") + error.what());
  }
}

std::string Clblast::version() {
  return std::to_string(CLBLAST_VERSION_MAJOR) + '.' + std::to_string(CLBLAST_VERSION_MINOR) + '.' +
         std::to_string(CLBLAST_VERSION_PATCH);
}

// The GEMMs grow until the device takes a while over one, which hides the launches and the wait.
double Clblast::measure_peak() {
  constexpr int kLargestSide = 2048;
  gpu::DeviceBuffer operand(queue_);
  gpu::DeviceBuffer result(queue_);
  for (int side = 16;; side *= 2) {
    const Matrix square = square_of_noise(queue_, operand, side);
    const auto work = [&] {
      gemm(square, Orientation::transposed, square, kPlain, result.matrix(side, side), Write::overwrite);
      queue_.wait();
      return 2.0 * side * side * side;
    };
    work();  // This loads the code for this size.
    const profiler::Stopwatch watch;
    work();
    if (watch.seconds() > 0.004 || side == kLargestSide) return best_rate_of_trials(work);
  }
}

void Clblast::prepare(Matrix weight, int rows) {
  scratch_.reserve(std::min(gemm_scratch_bytes(weight, rows), most_scratch_));
}

void Clblast::gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c, Write write) {
  if (c.size() == 0) return;
  const int depth = a_orientation == kPlain ? a.cols : a.rows;
  const CommandQueue::Place at_a = queue_.place_of(a.data);
  const CommandQueue::Place at_b = queue_.place_of(b.data);
  const CommandQueue::Place at_c = queue_.place_of(c.data);
  cl_command_queue queue = queue_.handle();
  std::size_t bytes = 0;
  check_clblast(
      clblast::GemmTempBufferSize<float>(clblast::Layout::kRowMajor, transpose_of(a_orientation),
                                         transpose_of(b_orientation), c.rows, c.cols, depth, at_a.values(), a.pitch,
                                         at_b.values(), b.pitch, at_c.values(), c.pitch, &queue, bytes),
      "plan a GEMM");
  const int longest = std::max({c.rows, c.cols, depth});
  if (bytes > most_scratch_ && longest > 1) {
    for (const auto& [first, count] : {std::pair(0, longest / 2), std::pair(longest / 2, longest - longest / 2)}) {
      if (longest == c.rows) {
        gemm(oriented_rows(a, a_orientation, first, count), a_orientation, b, b_orientation, c.row_range(first, count),
             write);
      } else if (longest == c.cols) {
        gemm(a, a_orientation, oriented_columns(b, b_orientation, first, count), b_orientation, c.columns(first, count),
             write);
      } else {
        gemm(oriented_columns(a, a_orientation, first, count), a_orientation,
             oriented_rows(b, b_orientation, first, count), b_orientation, c, first == 0 ? write : Write::add);
      }
    }
    return;
  }
  cl_mem scratch = queue_.place_of(scratch_.reserve(bytes)).buffer;
  queue_.begin_work();
  check_clblast(
      clblast::Gemm<float>(clblast::Layout::kRowMajor, transpose_of(a_orientation), transpose_of(b_orientation), c.rows,
                           c.cols, depth, 1, at_a.buffer, at_a.values(), a.pitch, at_b.buffer, at_b.values(), b.pitch,
                           write == Write::add ? 1 : 0, at_c.buffer, at_c.values(), c.pitch, &queue, nullptr, scratch),
      "multiply");
}

}  // namespace nmt::kernels::opencl
