#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nmt/device/device.h"

namespace nmt {

class OptionTable;

enum class ProfileFormat : std::uint8_t { text, markdown, csv, json, folded };

struct ProfileToolOptions {
  ProfileFormat format = ProfileFormat::text;
  std::string output = "-";
  int epoch = 0;
  std::string steps;
  int depth = 0;
  std::vector<double> price_per_hour;
  std::optional<double> fail_if_slower;
  std::vector<std::string> time_to;
  std::vector<double> target_tokens;
  std::string device_file;
  int hosts = 0;
  std::optional<double> link_gbits;
  std::optional<double> link_ms;
  double seconds = 45;
  DeviceOptions device;
};

void declare(OptionTable& table, ProfileToolOptions& options);

// Takes -format from the name of -output, and throws if the command would write another format than that promises.
void follow_output_name(const std::vector<std::string>& operands, const ProfileToolOptions& options,
                        OptionTable& table);

// `operands` are the command and its files. `table` tells which options were given.
void run_profile_tool(const std::vector<std::string>& operands, const ProfileToolOptions& options,
                      const OptionTable& table);

}  // namespace nmt
