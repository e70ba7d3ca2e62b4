#include "nmt/analysis/comparison_json.h"
#include "nmt/analysis/comparison_views.h"
#include "nmt/analysis/profile_reader.h"
#include "nmt/analysis/report.h"
#include "nmt/analysis/run_view.h"
#include "nmt/base/json.h"
#include "nmt/python/bindings.h"

namespace nmt::python {
namespace {

// A profile that has been read, and the epoch that stands for it. See Record::epoch.
struct ChosenEpoch {
  Record record;
  int epoch = 0;
};

std::vector<Record> records_of(const std::vector<ChosenEpoch>& runs) {
  std::vector<Record> records;
  for (const auto& [record, epoch] : runs) {
    Record& kept = records.emplace_back(record);
    if (epoch > 0) kept.epochs = {record.epoch(epoch)};
  }
  return records;
}

ChosenEpoch choose(Record record, int epoch) {
  (void)record.epoch(epoch);
  return {std::move(record), epoch};
}

}  // namespace

void bind_profiles(nb::module_& module) {
  nb::class_<ChosenEpoch>(module, "Record")
      .def_static("read",
                  [](const nb::bytes& path, int epoch, const std::string& steps) {
                    const std::optional<trace::StepRange> range = trace::parse_steps(steps);
                    if (!range && !steps.empty())
                      throw UsageError("steps takes a number or a range such as 3-5, not {}", steps);
                    return choose(read_profile(from_bytes(path), range), epoch);
                  })
      .def_static("parse",
                  [](const std::string& text, const std::string& name) {
                    Record record = parse_profile(text, name);
                    record.name = printable(name);
                    return choose(std::move(record), 0);
                  })
      .def("json", [](const ChosenEpoch& run) { return dump_json(to_json(run.record), 1); })
      .def("tree", [](const ChosenEpoch& run) { return dump_json(to_json(run.record.epoch(run.epoch).tree)); })
      .def("text", [](const ChosenEpoch& run) { return to_str(run_text(run.record, run.record.epoch(run.epoch), 0)); });
  module.def("compare", [](const std::vector<ChosenEpoch>& runs, const std::vector<double>& prices) {
    const Comparison comparison = compare(records_of(runs), 0, prices);
    return nb::make_tuple(comparison_json(comparison), to_str(comparison_text(comparison)));
  });
  module.def("report", [](const std::vector<ChosenEpoch>& runs, const std::vector<double>& prices) {
    const std::vector<Record> records = records_of(runs);
    return to_str(html_report(records, 0, compare(records, 0, prices)));
  });
}

}  // namespace nmt::python
