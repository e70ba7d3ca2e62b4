#include "nmt/analysis/sweep.h"

#include <algorithm>
#include <array>
#include <map>

#include "nmt/base/json.h"

namespace nmt {
namespace {

constexpr std::array kSweptOptions{"max_batch_size", "batch_size", "threads", "tgt_vocab_size"};
constexpr std::array kOtherSweptOptions{"layers",    "rnn_size", "sampled_softmax", "gpuid", "cudnn",
                                        "precision", "gemm",     "blas_library"};

nlohmann::json swept_value(const Record& record, const std::string& option) {
  if (option == "threads") return record.hardware.threads;
  if (option == "tgt_vocab_size" && record.model.contains("target_words"))
    return record.model.at("target_words") - kSpecialCount;
  return record.options.value(option, nlohmann::json());
}

std::string series_name(const Record& record, const std::string& axis, const std::vector<Record>& all) {
  std::vector<std::string> options(kOtherSweptOptions.begin(), kOtherSweptOptions.end());
  options.insert(options.end(), kSweptOptions.begin(), kSweptOptions.end());
  std::string name;
  for (const std::string& option : options) {
    const nlohmann::json value = swept_value(record, option);
    const bool varies =
        std::ranges::any_of(all, [&](const Record& other) { return swept_value(other, option) != value; });
    const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
    if (option == axis || !varies || value.is_null() || text.empty()) continue;
    name += (name.empty() ? "" : ", ") + option + ' ' + text;
  }
  return name.empty() ? record.setting() : name;
}

}  // namespace

nlohmann::json sweeps(const std::vector<Record>& records, int epoch) {
  const bool translates = records.at(0).program == "nmt-translate";
  nlohmann::json charts = nlohmann::json::array();
  for (const std::string axis : kSweptOptions) {
    std::map<std::string, std::map<double, double>> series;
    for (const Record& record : records) {
      const EpochProfile& profile = record.epoch(epoch);
      const nlohmann::json x = swept_value(record, axis);
      const auto work = static_cast<double>(translates ? profile.sentences : profile.tokens.source);
      if (record.program != records[0].program || !x.is_number() || x <= 0 || work <= 0 || profile.main().seconds <= 0)
        continue;
      series[series_name(record, axis, records)][x.get<double>()] = work / profile.main().seconds;
    }
    if (std::ranges::none_of(series, [](const auto& line) { return line.second.size() > 1; })) continue;
    nlohmann::json& chart = charts.emplace_back(
        nlohmann::json{{"axis", axis}, {"unit", translates ? "Sentences per second" : "Source tokens per second"}});
    for (const auto& [name, points] : series) chart["series"].push_back({{"name", name}, {"points", points}});
  }
  return charts;
}

}  // namespace nmt
