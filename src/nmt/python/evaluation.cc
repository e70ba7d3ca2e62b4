#include <nlohmann/json.hpp>

#include "nmt/evaluation/evaluation_job.h"
#include "nmt/evaluation/summary.h"
#include "nmt/io/output_checks.h"
#include "nmt/python/bindings.h"
#include "nmt/translate/model_names.h"
#include "nmt/unicode/normalisation.h"

namespace nmt::python {
namespace {

using NamedTexts = std::vector<std::pair<std::string, Texts>>;

std::vector<NamedLines> named_lines(NamedTexts texts) {
  std::vector<NamedLines> all;
  for (auto& [name, lines] : texts) {
    std::ranges::for_each(lines, repair_utf8);
    all.push_back({name, std::move(lines)});
  }
  return all;
}

Texts read_lines(const nb::bytes& path, nb::handle logger) {
  PythonSink sink(logger);
  Log log(sink);
  return read_aligned_files({from_bytes(path)}, log)[0].lines;
}

// Returns the JSON and the text of nmt-evaluate. The page must replace none of `read_files`.
std::pair<std::string, std::string> evaluate_texts(NamedTexts references, NamedTexts systems, Texts sources,
                                                   const std::vector<nb::bytes>& read_files, const Flags& flags,
                                                   nb::handle logger) {
  const NamedFlags named = named_flags(flags);
  std::vector<NamedPath> paths;
  for (const nb::bytes& path : read_files) paths.push_back({"reference", from_bytes(path)});
  const nb::gil_scoped_release unlocked;
  EvaluationOptions options;
  OptionTable table;
  declare(table, options);
  for (const auto& [name, values] : named) table.give(name, values);
  for (std::string& model : options.models) model = find_model(model);
  std::ranges::copy(paths_of(table), std::back_inserter(paths));
  check_paths(paths, /*overwrite=*/false);
  PythonSink sink(logger);
  Log log(sink);
  const Evaluation evaluation = run_evaluation(
      options, table, {named_lines(std::move(references)), named_lines(std::move(systems)), std::move(sources)}, log);
  return {to_json(evaluation).dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace),
          summary_text(evaluation)};
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  module.def("read_lines", read_lines);
  module.def("evaluate", evaluate_texts);
}

}  // namespace nmt::python
