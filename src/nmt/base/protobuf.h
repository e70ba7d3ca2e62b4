#pragma once

#include <cstdint>
#include <string>

// The few fields of protocol buffers that nmt writes are encoded directly, which spares users a compiler for them, and
// schemas that the distributions do not ship.
namespace nmt {

template <typename T>
std::string little_endian(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

// These encode a field of a protocol buffer, in the wire type that goes with its value.
inline std::string proto_field(unsigned number, std::int64_t value) { return varint(number << 3U) + varint(value); }
inline std::string proto_field(unsigned number, double value) {
  return varint(number << 3U | 1U) + little_endian(value);
}
inline std::string proto_field(unsigned number, float value) {
  return varint(number << 3U | 5U) + little_endian(value);
}
inline std::string proto_field(unsigned number, const std::string& value) {
  return varint(number << 3U | 2U) + varint(value.size()) + value;
}

}  // namespace nmt
