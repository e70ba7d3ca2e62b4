// The CUDA runtime's streams, events, graphs and copies, and NVTX.

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <set>

#include "emulation/machine.h"

using emulation::count;
using emulation::is_device_memory;
using emulation::Work;

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): CUDA's names
struct CUevent_st {
  bool timed = true;
  cudaStream_t stream = nullptr;  // null until it is recorded
  std::int64_t place = 0;
  std::shared_ptr<double> microseconds;
};

struct CUgraph_st {
  std::vector<Work> nodes;
};

struct CUgraphExec_st {
  std::vector<Work> nodes;
};

namespace {

std::set<cudaStream_t> streams;
std::map<const char*, std::vector<char>> pinned_blocks;
std::vector<std::string> open_ranges;

void run_until(cudaStream_t stream, std::int64_t place) {
  if (stream->done >= place) return;
  static int depth = 0;  // one stream may wait for another
  if (depth++ == 0) emulation::set_memory_open(true);
  for (; stream->done < place; ++stream->done) {
    stream->microseconds += stream->queue.front().microseconds;
    stream->queue.front().run();
    stream->queue.pop_front();
  }
  if (--depth == 0) emulation::set_memory_open(false);
}

void run_everything() {
  for (cudaStream_t stream : streams) run_until(stream, stream->submitted);
}

// For a call that a capture forbids, and which then spoils it.
bool spoils_capture() {
  bool any = false;
  for (cudaStream_t stream : streams) {
    if (stream->capture) any = stream->capture_spoiled = true;
  }
  return any;
}

bool is_pinned(const void* data) {
  const auto* start = static_cast<const char*>(data);
  auto block = pinned_blocks.upper_bound(start);
  if (block == pinned_blocks.begin()) return false;
  --block;
  return static_cast<std::size_t>(start - block->first) < block->second.size();
}

bool has_passed(cudaEvent_t event) { return !streams.contains(event->stream) || event->stream->done >= event->place; }

}  // namespace

void emulation::submit(cudaStream_t stream, Work work) {
  if (!streams.contains(stream)) fault("work on the default stream, or on a destroyed one");
  if (stream->device != current_device()) fault("work on a stream of a device that is not current");
  if (stream->capture) {
    stream->capture->push_back(std::move(work));
    return;
  }
  stream->queue.push_back(std::move(work));
  ++stream->submitted;
}

// --- The device

cudaError_t cudaDriverGetVersion(int* version) {
  *version = static_cast<int>(emulation::setting("DRIVER", CUDART_VERSION));
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* devices) {
  if (emulation::setting("DRIVER", CUDART_VERSION) < CUDART_VERSION / 1000 * 1000) return cudaErrorInsufficientDriver;
  *devices = static_cast<int>(emulation::setting("DEVICES", 1));
  return *devices == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= emulation::setting("DEVICES", 1)) return cudaErrorInvalidDevice;
  emulation::current_device() = device;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::snprintf(properties->name, sizeof(properties->name), "emulated");
  properties->major = static_cast<int>(emulation::setting("ARCHITECTURE", 90) / 10);
  properties->minor = static_cast<int>(emulation::setting("ARCHITECTURE", 90) % 10);
  return device >= 0 && device < emulation::setting("DEVICES", 1) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  static std::string text;
  text = "emulated error " + std::to_string(error);
  return text.c_str();
}

// --- Memory

cudaError_t cudaMalloc(void** data, size_t bytes) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  count("allocations");
  *data = emulation::allocate(bytes);
  return *data != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* data) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  run_everything();
  if (data != nullptr && !emulation::release(data)) emulation::fault("cudaFree of what is not an allocation");
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = emulation::free_bytes();
  *total = emulation::setting("MEMORY", std::int64_t{16} << 30U);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** data, size_t bytes) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  count("allocations");
  std::vector<char> block(bytes, '\xff');
  *data = block.data();
  pinned_blocks.emplace(static_cast<char*>(*data), std::move(block));
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  run_everything();
  return pinned_blocks.erase(static_cast<char*>(data)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  if (!is_device_memory(data, bytes)) return cudaErrorInvalidValue;
  emulation::submit(stream, {[=] { std::memset(data, value, bytes); }});
  return cudaSuccess;
}

// Pinned memory is read and written when the copy runs. Pageable memory is read before the call returns.
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  if (width > to_pitch || width > from_pitch) return cudaErrorInvalidPitchValue;
  if (width == 0 || height == 0) return cudaSuccess;
  const bool up = kind == cudaMemcpyHostToDevice;
  const std::size_t from_bytes = (height - 1) * from_pitch + width;
  if ((!up && kind != cudaMemcpyDeviceToHost) || is_device_memory(to, (height - 1) * to_pitch + width) != up ||
      is_device_memory(from, from_bytes) == up) {
    return cudaErrorInvalidValue;
  }
  const bool pinned = is_pinned(up ? from : to);
  if (!pinned && spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  count(!up ? "downloads" : pinned ? "pinned_uploads" : "pageable_uploads");
  if (!up && pinned) count("pinned_downloads");
  if (up && pinned) count("pinned_upload_bytes", static_cast<std::int64_t>(width * height));

  const auto* source = static_cast<const char*>(from);
  std::vector<char> staged(source, source + (up && !pinned ? from_bytes : 0));
  emulation::submit(stream, {[=, staged = std::move(staged)] {
                      for (std::size_t row = 0; row < height; ++row) {
                        std::memcpy(static_cast<char*>(to) + row * to_pitch,
                                    (staged.empty() ? source : staged.data()) + row * from_pitch, width);
                      }
                    }});
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

// --- Streams and events

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = *streams.insert(new CUstream_st).first;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  count("waits");
  run_until(stream, stream->submitted);
  return cudaSuccess;
}

// Work runs when it is asked after, unless the test has the stream hang.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  if (emulation::setting("HANG", 0) != 0) return cudaErrorNotReady;
  run_until(stream, stream->submitted);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  emulation::submit(stream, {[recorded = *event] {
                      if (streams.contains(recorded.stream)) run_until(recorded.stream, recorded.place);
                    }});
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  run_until(stream, stream->submitted);
  streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new CUevent_st{(flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (stream->capture) emulation::fault("an event recorded inside a capture cannot be timed or waited for");
  count("events");
  const auto time = std::make_shared<double>();
  emulation::submit(stream, {[=] { *time = stream->microseconds; }});
  *event = {event->timed, stream, stream->submitted, time};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  return has_passed(event) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (spoils_capture()) return cudaErrorStreamCaptureUnsupported;
  if (has_passed(event)) return cudaSuccess;
  run_until(event->stream, event->place);
  // A wait that leaves the stream plenty to do only keeps the host from running too far ahead.
  constexpr std::size_t kPlenty = 50;
  count(event->stream->queue.size() < kPlenty ? "waits" : "paced_waits");
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->timed || !end->timed || !start->microseconds || !end->microseconds) return cudaErrorInvalidResourceHandle;
  if (!has_passed(start) || !has_passed(end)) return cudaErrorNotReady;
  *milliseconds = static_cast<float>((*end->microseconds - *start->microseconds) / 1000);
  return cudaSuccess;
}

// --- Graphs. Their nodes keep the arguments that they were captured with.

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (!streams.contains(stream)) return cudaErrorStreamCaptureUnsupported;
  if (stream->capture) return cudaErrorIllegalState;
  stream->capture.emplace();
  stream->capture_spoiled = false;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (!stream->capture) return cudaErrorIllegalState;
  *graph = stream->capture_spoiled ? nullptr : new CUgraph_st{std::move(*stream->capture)};
  stream->capture.reset();
  return *graph != nullptr ? cudaSuccess : cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  count("graphs_built");
  count("graph_nodes", std::ssize(graph->nodes));
  *executable = new CUgraphExec_st{graph->nodes};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  count("graph_launches");
  for (const Work& node : executable->nodes) emulation::submit(stream, node);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

// --- NVTX. Each range is counted under its path.

int nvtxRangePushA(const char* name) {
  count(open_ranges.emplace_back((open_ranges.empty() ? "range:" : open_ranges.back() + ".") + name));
  emulation::set_profiled(open_ranges[0] == "range:train");
  return static_cast<int>(open_ranges.size()) - 1;
}

int nvtxRangePop() {
  if (open_ranges.empty()) emulation::fault("an NVTX range was closed that was not open");
  open_ranges.pop_back();
  if (open_ranges.empty()) emulation::set_profiled(false);
  return static_cast<int>(open_ranges.size());
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)
