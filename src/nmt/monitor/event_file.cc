#include "nmt/monitor/event_file.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "nmt/base/protobuf.h"
#include "nmt/base/system.h"

// The format is TFRecord around protocol buffers.
namespace nmt {
namespace {

// Computes CRC-32C, with TFRecord's mask.
std::string masked_crc(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (0x82f63b78U * (crc & 1U));
  }
  crc = ~crc;
  return little_endian(((crc >> 15U) | (crc << 17U)) + 0xa282ead8U);
}

// These are the field numbers of the message Event.
constexpr unsigned kWallTimeField = 1;
constexpr unsigned kStepField = 2;
constexpr unsigned kFileVersionField = 3;
constexpr unsigned kSummaryField = 5;
constexpr unsigned kSessionLogField = 7;

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// TensorBoard reads a folder's files in the order of their names.
File create_event_file(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw Error("-tensorboard_dir: cannot make the folder {}: {}", folder, failure.message());
  return File::create(
      fmt::format("{}/events.out.tfevents.{:.3f}.{}.{}", folder, unix_seconds(), host_name(), getpid()));
}

}  // namespace

EventFile::EventFile(const std::string& folder) : file_(create_event_file(folder)) {
  write_event(0, proto_field(kFileVersionField, std::string("brain.Event:2")));
}

void EventFile::restart_at(std::int64_t step) {
  constexpr std::int64_t kStart = 1;
  write_event(step, proto_field(kSessionLogField, proto_field(1, kStart)));
}

void EventFile::add_scalars(std::string_view group, std::int64_t step, const Figures& figures) {
  std::string values;
  for (const auto& [name, value] : figures) {
    if (name == "step") continue;
    values +=
        proto_field(1, proto_field(1, fmt::format("{}/{}", group, name)) + proto_field(2, static_cast<float>(value)));
  }
  write_event(step, proto_field(kSummaryField, values));
}

void EventFile::write_event(std::int64_t step, const std::string& contents) {
  const std::string event = proto_field(kWallTimeField, unix_seconds()) + proto_field(kStepField, step) + contents;
  const std::string length = little_endian<std::uint64_t>(event.size());
  file_.write(length + masked_crc(length) + event + masked_crc(event));
}

}  // namespace nmt
