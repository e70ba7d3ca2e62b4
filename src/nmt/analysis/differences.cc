#include "nmt/analysis/differences.h"

#include <algorithm>
#include <set>

#include "nmt/base/option_table.h"

namespace nmt {
namespace {

std::map<std::string, std::string> facts_of(const Record& record) {
  const Hardware& hardware = record.hardware;
  std::map<std::string, std::string> facts{
      {"device", hardware.gpu.empty() && hardware.threads > 0 ? "CPU" : hardware.gpu},
      {"processor", hardware.processor},
      {"precision", hardware.precision},
      {"threads", hardware.threads > 0   ? std::to_string(hardware.threads)
                  : hardware.gpu.empty() ? ""
                                         : "none"},
      {"nmt", record.version}};
  facts.insert(record.libraries.begin(), record.libraries.end());
  for (const auto& [name, size] : record.model) facts[name] = std::to_string(size);
  for (const auto& [name, value] : record.options.items()) {
    const bool told = name == "precision" || name == "threads" || name == "save_model" || name.starts_with("profiler");
    if (told) continue;
    const std::string text = to_text(stored_texts(value));
    facts[printable('-' + name)] = printable(text.empty() ? "none" : text);
  }
  return facts;
}

}  // namespace

std::vector<Difference> differences_of(const std::vector<Record>& records) {
  std::map<std::string, std::vector<std::string>> by_name;
  for (std::size_t run = 0; run < records.size(); ++run) {
    for (const auto& [name, value] : facts_of(records[run])) {
      by_name.try_emplace(name, records.size()).first->second[run] = value;
    }
  }
  std::vector<Difference> differences;
  for (const auto& [name, values] : by_name) {
    std::set<std::string> known(values.begin(), values.end());
    known.erase("");
    if (known.size() > 1) differences.push_back({name, values});
  }
  std::ranges::stable_sort(differences, {}, [](const Difference& difference) {
    const bool of_machine =
        difference.name == "device" || difference.name == "precision" || difference.name == "threads";
    return of_machine ? 0 : difference.name[0] == '-' ? 1 : 2;
  });
  return differences;
}

}  // namespace nmt
