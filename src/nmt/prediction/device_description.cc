#include "nmt/prediction/device_description.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>

#include "nmt/base/strings.h"
#include "nmt/base/system.h"
#include "nmt/profile/json_fields.h"

namespace nmt {

void fields(auto& at, NodeCost& cost) {
  at("per_operation", cost.per_operation);
  at("per_byte", cost.per_byte);
  at("per_weight_byte", cost.per_weight_byte);
  at("per_step", cost.per_step);
  at("overhead", cost.overhead);
}

void fields(auto& at, DeviceDescription& device) {
  at("hardware", device.hardware);
  at("gpu_memory_bytes", device.gpu_memory_bytes);
  at("costs", device.costs);
  at("error", device.error);
  at("largest_model", device.largest_model);
  at("starved", device.starved);
}

namespace {

constexpr std::string_view kDeviceFormat = "nmt-device";
constexpr int kDeviceVersion = 1;

std::string locate_device(const std::string& path_or_name) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  if (path_or_name == "-" || fs::exists(path_or_name, unknown)) return path_or_name;
  std::set<std::string> names;
  for (const auto& sheet : fs::directory_iterator(installed_data_folder() / "configs/devices", unknown)) {
    if (sheet.path().stem() == lower_ascii(path_or_name)) return sheet.path();
    names.insert(sheet.path().stem());
  }
  throw Error("-device {} is no file, and none of the data sheets: {}", path_or_name, fmt::join(names, ", "));
}

}  // namespace

nlohmann::json to_json(DeviceDescription device) {
  nlohmann::json object = FieldWriter::value_of(device);
  object["format"] = kDeviceFormat;
  object["format_version"] = kDeviceVersion;
  return object;
}

DeviceDescription read_device(const std::string& path_or_name) {
  const std::string path = locate_device(path_or_name);
  const std::string place = path + ", at ";
  DeviceDescription device;
  FieldReader::read(parse_format(read_profile_text(File::open(path)), path, kDeviceFormat, kDeviceVersion,
                                 "a device from nmt-profile calibrate"),
                    place, device);
  const Hardware& hardware = device.hardware;
  FieldReader::expect(hardware.peak_flops >= 1, place + "/hardware/peak_flops", "a rate of 1 or more");
  FieldReader::expect(hardware.bytes_per_second >= 1, place + "/hardware/bytes_per_second", "a rate of 1 or more");
  FieldReader::expect(hardware.step_seconds > 0, place + "/hardware/step_seconds", "a time above 0");
  FieldReader::expect(std::set<std::string>{"fp32", "tf32", "bf16", "int8"}.contains(hardware.precision),
                      place + "/hardware/precision", "fp32, tf32, bf16 or int8");
  FieldReader::expect(hardware.threads > 0 || !hardware.gpu.empty(), place + "/hardware",
                      "a gpu or a number of threads");
  FieldReader::expect(!device.calibrated() || device.costs.contains("train"), place + "/costs", "a cost of train");
  return device;
}

}  // namespace nmt
