#pragma once

#include <limits>
#include <string>
#include <type_traits>

#include "nmt/base/json.h"
#include "nmt/profile/record.h"

// A struct lists its fields once, in a function fields(at, object) that calls at(key, field) for each.
// FieldWriter and FieldReader both work from that list.
namespace nmt {

struct FieldWriter {
  nlohmann::json object = nlohmann::json::object();

  template <typename T>
  void operator()(const char* key, T& field) {
    if constexpr (requires { field.has_value(); }) {
      if (field) object[key] = value_of(*field);
    } else {
      object[key] = value_of(field);
    }
  }

  template <typename T>
  static nlohmann::json value_of(T& field) {
    if constexpr (std::is_constructible_v<nlohmann::json, T>) {
      return field;
    } else if constexpr (requires { typename T::mapped_type; }) {
      nlohmann::json items = nlohmann::json::object();
      for (auto& [key, item] : field) items[key] = value_of(item);
      return items;
    } else if constexpr (requires { field.begin(); }) {
      nlohmann::json items = nlohmann::json::array();
      for (auto& item : field) items.push_back(value_of(item));
      return items;
    } else {
      FieldWriter writer;
      fields(writer, field);
      return writer.object;
    }
  }
};

// A missing field keeps its default, and an unknown one is ignored, so either may be added without a new version.
struct FieldReader {
  const nlohmann::json& object;
  std::string place;  // "FILE, at /epochs/0"

  template <typename T>
  void operator()(const char* key, T& field) const {
    if (const auto found = object.find(key); found != object.end() && !found->is_null()) {
      read(*found, place + '/' + key, field);
    }
  }

  static void expect(bool holds, const std::string& place, std::string_view what) {
    if (!holds) throw Error("{}: expected {}", printable(place), what);
  }

  template <typename T>
  static void read(const nlohmann::json& value, const std::string& place, T& field) {
    if constexpr (requires { field.has_value(); }) {
      read(value, place, field.emplace());
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(value.is_boolean(), place, "true or false");
      field = value.get<bool>();
    } else if constexpr (std::is_arithmetic_v<T>) {
      const double limit = static_cast<double>(std::numeric_limits<T>::max()) / 4;
      expect(value.is_number() && value >= 0 && value.get<double>() <= limit, place, "a number, 0 or more");
      field = static_cast<T>(value.get<double>());
    } else if constexpr (std::is_same_v<T, std::string>) {
      expect(value.is_string(), place, "a text");
      field = printable(value.get<std::string>());
    } else if constexpr (requires { field.emplace_back(); } && !std::is_same_v<T, nlohmann::json>) {
      expect(value.is_array(), place, "a list");
      for (std::size_t i = 0; i < value.size(); ++i)
        read(value[i], place + '/' + std::to_string(i), field.emplace_back());
    } else {
      expect(value.is_object(), place, "an object");
      read_object(value, place, field);
    }
  }

  template <typename T>
  static void read_object(const nlohmann::json& value, const std::string& place, T& field) {
    if constexpr (std::is_same_v<T, nlohmann::json>) {
      field = value;
    } else if constexpr (requires { field.begin(); }) {
      for (const auto& [key, item] : value.items()) read(item, place + '/' + key, field[printable(key)]);
    } else {
      const FieldReader reader{value, place};
      fields(reader, field);
    }
  }
};

void fields(auto& at, Link& link) {
  at("bytes_per_second", link.bytes_per_second);
  at("delay_seconds", link.delay_seconds);
}

void fields(auto& at, Hardware& hardware) {
  at("processor", hardware.processor);
  at("gpu", hardware.gpu);
  at("precision", hardware.precision);
  at("threads", hardware.threads);
  at("memory_bytes", hardware.memory_bytes);
  at("peak_flops", hardware.peak_flops);
  at("processes", hardware.processes);
  at("bytes_per_second", hardware.bytes_per_second);
  at("step_seconds", hardware.step_seconds);
  at("link", hardware.link);
}

// Parses a file of one of our JSON formats. `what` says in errors what it should have been.
[[nodiscard]] nlohmann::json parse_format(const std::string& text, const std::string& path, std::string_view format,
                                          int version, std::string_view what);

}  // namespace nmt
