#pragma once

#include <optional>
#include <string>

#include "nmt/profile/record.h"

namespace nmt {

// Returns the link of an Ethernet of that speed, whose headers take a part of it.
[[nodiscard]] Link ethernet_link(double gigabits, double delay_seconds);

// Returns a record of the epoch on so many hosts, each of which is like one process of the record and trains as many
// batches in an update. Its prediction lists other numbers of hosts, with and without -split_generator.
[[nodiscard]] Record predict_cluster(const Record& record, int epoch, int hosts, const Link& link);

// Formats that list as a table, and says where more hosts stop paying.
[[nodiscard]] std::string cluster_text(const Prediction& prediction);

}  // namespace nmt
