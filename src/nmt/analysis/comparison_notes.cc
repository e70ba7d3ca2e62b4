#include "nmt/analysis/comparison_notes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "nmt/analysis/caveats.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

std::string listed(const std::vector<std::string>& items) {
  if (items.size() == 1) return items[0];
  return fmt::format("{} and {}", fmt::join(std::span(items).first(items.size() - 1), ", "), items.back());
}

// Two programs count a few rare words differently, which makes no other model.
bool are_nearly_equal_counts(const Difference& difference) {
  constexpr double kLeastRatio = 1.01;
  std::vector<double> counts;
  for (const std::string& value : difference.values) {
    if (const std::optional<double> count = number_in<double>(value)) counts.push_back(*count);
  }
  return difference.name[0] != '-' && !counts.empty() &&
         std::ranges::max(counts) < kLeastRatio * std::ranges::min(counts);
}

// A preset fits its model to the device, so two runs of one command can differ in these.
std::optional<std::string> model_note(const Comparison& comparison) {
  constexpr std::string_view kOfTheModel =
      " parameters source_words target_words -layers -enc_layers -dec_layers -rnn_size -rnn_type -word_vec_size "
      "-src_word_vec_size -tgt_word_vec_size -encoder_type -input_feed -attention -global_attention -sampled_softmax ";
  std::vector<std::string> names;
  for (const Difference& difference : comparison.differences) {
    if (!is_listed(difference.name, kOfTheModel) || are_nearly_equal_counts(difference)) continue;
    const std::vector<std::string>& values = difference.values;
    names.push_back(difference.name +
                    (values.size() == 2 ? fmt::format(" ({} against {})", values[0], values[1]) : ""));
  }
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "The runs {} different models, so their times compare more than their hardware. They differ in {}.",
      comparison.rows[0].name == "train" ? "trained" : "have", listed(names));
}

// Each sentence lacks its subject, and starts with a space.
std::vector<std::string> notes_on(const Record& record, const EpochProfile& epoch, const Comparison& comparison,
                                  std::size_t run) {
  constexpr double kIdleWorthTelling = 0.1;
  std::vector<std::string> notes = caveats(record, epoch, "");
  if (epoch.share < 1) notes.push_back(fmt::format(" covers {:.1f}% of an epoch.", 100 * epoch.share));
  if (comparison.conditions[run].only_sum) {
    notes.emplace_back(
        " is taken for a run of OpenNMT, which counts the softmax under generator. So only the sum of generator and "
        "criterion is set against it.");
  }
  if (comparison.runs.size() == 1 || !epoch.is_trace() || !epoch.activities[0].has_device()) return notes;
  const Activity& activity = epoch.activities[0];
  if (activity.idle_seconds() > kIdleWorthTelling * activity.seconds)
    notes.emplace_back(" counts only its device's work, although the device was idle for over a tenth of its span.");
  return notes;
}

void add_notes_on_runs(const Comparison& comparison, const std::vector<Record>& records, int epoch,
                       std::vector<std::string>& notes) {
  using Subjects = std::pair<std::string, std::vector<std::string>>;
  std::vector<Subjects> sentences;
  for (std::size_t run = 0; run < records.size(); ++run) {
    for (const std::string& sentence : notes_on(records[run], records[run].epoch(epoch), comparison, run)) {
      const auto known = std::ranges::find(sentences, sentence, &Subjects::first);
      (known == sentences.end() ? sentences.emplace_back(Subjects{sentence, {}}) : *known)
          .second.push_back(records[run].name);
    }
  }
  for (const auto& [sentence, names] : sentences) {
    const bool is_of_all = names.size() > 1 && names.size() == records.size();
    notes.push_back((is_of_all ? "Each run" : (names.size() > 1 ? "Each of " : "") + listed(names)) + sentence);
  }
}

}  // namespace

std::vector<std::string> comparison_notes(const Comparison& comparison, const std::vector<Record>& records, int epoch) {
  std::vector<std::string> notes;
  if (const std::optional<std::string> note = model_note(comparison)) notes.push_back(*note);
  add_notes_on_runs(comparison, records, epoch, notes);
  int trees = 0;
  bool lacks_tokens = false;
  for (const Record& record : records) {
    trees += record.epoch(epoch).has_tree() ? 1 : 0;
    lacks_tokens = lacks_tokens || (record.epoch(epoch).has_tree() && record.epoch(epoch).tokens.target == 0);
  }
  using enum Comparison::Unit;
  if (comparison.unit == milliseconds_per_step) {
    notes.emplace_back(
        "The runs have different numbers of steps, so times are milliseconds per step or batch. Those are taken to be "
        "of one size.");
  } else if (comparison.unit == microseconds_per_token) {
    notes.emplace_back("The runs did different work, so times are microseconds per target token.");
    if (lacks_tokens)
      notes.back() += " A run that gives no count is taken to have the largest. -target_tokens gives it one.";
  } else if (lacks_tokens && trees > 1) {
    notes.emplace_back(
        "Not every run gives its token count, so they are taken to have done the same work. -target_tokens gives the "
        "counts.");
  }
  if (comparison.qualities.empty()) return notes;
  const auto differs = [&](std::string_view name) {
    return std::ranges::count(comparison.differences, name, &Difference::name) > 0;
  };
  if (differs("-valid_tgt"))
    notes.emplace_back("The runs have different validation sets, so their scores may not compare.");
  if (differs("target_words"))
    notes.emplace_back("The runs have different target vocabularies, so their perplexities do not compare.");
  return notes;
}

}  // namespace nmt
