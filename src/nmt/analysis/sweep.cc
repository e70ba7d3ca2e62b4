#include "nmt/analysis/sweep.h"

#include <algorithm>
#include <array>
#include <map>

#include "nmt/base/option_table.h"

namespace nmt {
namespace {

// These differ between the points of a sweep only because another option does, or change no speed.
bool follows_others(const std::string& option) {
  constexpr std::array kFollowers{"save_model", "model",     "src",       "output",         "train_src",
                                  "train_tgt",  "end_epoch", "overwrite", "src_vocab_size", "learning_rate"};
  return option.starts_with("profiler") || std::ranges::count(kFollowers, option) > 0;
}

nlohmann::json swept_value(const Record& record, const std::string& option) {
  if (option == "threads") return record.hardware.threads;
  if (option == "tgt_vocab_size" && record.model.contains("target_words"))
    return record.model.at("target_words") - kSpecialCount;
  return record.option(option);
}

std::vector<std::string> varied_options(const std::vector<Record>& records) {
  std::vector<std::string> varied;
  for (const auto& entry : records[0].options.items()) {
    const auto differs = [&](const Record& other) {
      const nlohmann::json value = swept_value(other, entry.key());
      return !value.is_null() && value != swept_value(records[0], entry.key());
    };
    if (!follows_others(entry.key()) && std::ranges::any_of(records, differs)) varied.push_back(entry.key());
  }
  return varied;
}

std::string series_name(const Record& record, const std::string& axis, const std::vector<std::string>& varied) {
  std::string name;
  for (const std::string& option : varied) {
    const nlohmann::json value = swept_value(record, option);
    const std::string text = to_text(stored_texts(value));
    if (option == axis || value.is_null() || text.empty()) continue;
    name += (name.empty() ? "" : ", ") + option + ' ' + text;
  }
  return name.empty() ? record.setting() : name;
}

}  // namespace

nlohmann::json sweeps(const std::vector<Record>& records, int epoch) {
  const bool translates = records.at(0).program == "nmt-translate";
  nlohmann::json charts = nlohmann::json::array();
  const std::vector<std::string> varied = varied_options(records);
  for (const std::string& axis : varied) {
    std::map<std::string, std::map<nlohmann::json, double>> series;
    for (const Record& record : records) {
      const EpochProfile& profile = record.epoch(epoch);
      const nlohmann::json x = swept_value(record, axis);
      const auto work = static_cast<double>(translates ? profile.sentences : profile.tokens.source);
      if (record.program != records[0].program || profile.prediction || x.is_null() || work <= 0 ||
          profile.main().seconds <= 0)
        continue;
      series[series_name(record, axis, varied)][x] = work / profile.main().seconds;
    }
    if (std::ranges::none_of(series, [](const auto& line) { return line.second.size() > 1; })) continue;
    nlohmann::json& chart = charts.emplace_back(
        nlohmann::json{{"axis", axis}, {"unit", translates ? "Sentences per second" : "Source tokens per second"}});
    for (const auto& [name, points] : series) {
      nlohmann::json& line = chart["series"].emplace_back(nlohmann::json{{"name", name}});
      for (const auto& [x, speed] : points) line["points"].push_back(nlohmann::json::array({x, speed}));
    }
  }
  return charts;
}

}  // namespace nmt
