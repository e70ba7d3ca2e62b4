#include "nmt/analysis/log_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "profiler/line_format.h"

namespace nmt {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Returns the number that follows `label`, which may have commas between its thousands.
std::optional<double> number_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == kNowhere) return std::nullopt;
  std::string digits(trimmed(line.substr(at + label.size(), 32)));
  std::erase(digits, ',');
  double value = 0;
  const bool read = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc{};
  return read && value >= 0 && value < 1e300 ? std::optional(value) : std::nullopt;
}

int count_after(std::string_view line, std::string_view label) {
  return static_cast<int>(std::min(number_after(line, label).value_or(0), 1e9));
}

void make_printable(profiler::Node& node) {
  node.name = printable(node.name);
  for (profiler::Node& child : node.children) make_printable(child);
}

// Returns a line without its tag, time and level.
std::string_view message_in(std::string_view line) {
  const std::string_view untagged = line.substr(std::min(line.find('['), line.size()));
  if (untagged.size() > 3 && untagged[3] == '/') line = untagged;  // The date starts as [12/.
  const std::size_t prefix = line.starts_with('[') ? line.find("] ") : kNowhere;
  return prefix == kNowhere ? line : line.substr(prefix + 2);
}

// Returns the time of day in seconds, from a line that starts as [01/27/17 10:00:00 INFO] or [2021-03-21 10:00:00,279
// INFO].
std::optional<double> time_of_day(std::string_view line) {
  const std::string_view prefix = line.substr(0, line.size() - message_in(line).size());
  const std::size_t colon = prefix.rfind(':');
  if (colon == kNowhere || colon < 5 || prefix[colon - 3] != ':') return std::nullopt;
  const auto hours = number_in<int>(prefix.substr(colon - 5, 2));
  const auto minutes = number_in<int>(prefix.substr(colon - 2, 2));
  const auto seconds = number_in<int>(prefix.substr(colon + 1, 2));
  return hours && minutes && seconds ? std::optional(3600.0 * *hours + 60 * *minutes + *seconds) : std::nullopt;
}

// A translation's log has the sentences too, which may say anything. A hypothesis of several starts with its score.
bool quotes_a_sentence(std::string_view message) {
  constexpr std::array<std::string_view, 3> kLabels{"SENT ", "GOLD ", "PRED "};
  if (message.starts_with('[')) return number_in<double>(message.substr(1, message.find(']') - 1)).has_value();
  return std::ranges::any_of(kLabels, [&](std::string_view label) { return message.starts_with(label); });
}

struct TableRow {
  std::size_t depth = 0;
  std::string_view name;
  double seconds = 0;
};

// The log indents the table by two spaces, and each level by two more.
std::optional<TableRow> table_row(std::string_view message) {
  const std::size_t indent = message.find_first_not_of(' ');
  const std::size_t end = message.find(' ', indent);
  const std::size_t figure = message.find_first_not_of(' ', end);
  if (figure == kNowhere || indent < 2 || indent / 2 > profiler::kMaxReadDepth ||
      end - indent > profiler::kMaxNameBytes)
    return std::nullopt;
  const std::optional<double> seconds = number_after(message.substr(figure), "");
  if (!seconds || *seconds > profiler::kMaxReadSeconds) return std::nullopt;
  return TableRow{indent / 2 - 1, message.substr(indent, end - indent), *seconds};
}

// Picks the profile, iteration and validation lines out of a log. A pasted tree is a log with nothing else in it.
class LogReader {
 public:
  LogReader(std::string_view text, const std::string& path) : text_(text), path_(path) {}

  Record read() {
    for (; at_ < text_.size(); at_ = line_end() + 1) {
      const std::string_view line = text_.substr(at_, line_end() - at_);
      if (quotes_a_sentence(message_in(line))) continue;
      if (message_in(line).starts_with("Profile") && line.find(" sentences, latency ") != kNowhere) {
        read_translation(line);
      } else if (const std::size_t start = tree_start(line); start != kNowhere) {
        read_tree(start, line.substr(0, start));
      } else {
        read_line(line);
      }
    }
    if (record_.epochs.empty() && record_.curve.empty())
      throw Error("{} holds no profile, and no lines of a training's log. It is not a record or a trace either", path_);
    if (record_.epochs.empty()) {
      record_.validations = std::move(by_clock_);
    } else {
      add_validations();
    }
    return std::move(record_);
  }

 private:
  [[nodiscard]] std::size_t line_end() const { return std::min(text_.find('\n', at_), text_.size()); }

  // A tree starts after a label, or at a name that begins the line and opens a bracket.
  static std::size_t tree_start(std::string_view line) {
    const std::size_t start = line.find_first_not_of(" \t", line.size() - message_in(line).size());
    if (start == kNowhere) return kNowhere;
    for (const std::string_view label : {"profile:", "projection:"}) {
      const std::size_t at = line.find(label);  // A tag may come before it.
      if (at != kNowhere && (at == start || line.find(":{", at) != kNowhere)) return at + label.size();
    }
    for (const std::string_view label : {"prediction: ", "estimate: "}) {
      if (line.substr(start).starts_with(label) && line.find(":{") != kNowhere) return start + label.size();
    }
    const std::size_t colon = line.find(':', start);
    if (colon == kNowhere || line.find(' ', start) < colon - 1) return kNowhere;
    const std::size_t bracket = line.find_first_not_of(' ', colon + 1);
    return bracket != kNowhere && (line[bracket] == '{' || line[bracket] == '<') ? start : kNowhere;
  }

  void read_tree(std::size_t start, std::string_view label) try {
    at_ += start;
    next_.tree = profiler::parse_line(text_, at_);
    make_printable(next_.tree);
    if (label.ends_with("projection:") || label.ends_with("prediction: ") || label.ends_with("estimate: "))
      record_.program = "nmt-train";
    if (label.ends_with("projection:")) next_.projection_error = 0;
    if (label.ends_with("prediction: ") || label.ends_with("estimate: "))
      next_.prediction = Prediction{.calibrated = label.ends_with("prediction: ")};
    keep(std::exchange(next_, {}));
  } catch (const profiler::SyntaxError& error) {
    const std::string_view before = text_.substr(0, error.offset);
    throw Error("{}, line {}, column {}: {}", path_, std::ranges::count(before, '\n') + 1,
                before.size() - (before.rfind('\n') + 1) + 1, error.what());
  }

  // A node takes a few bytes of a log, and a hundred of memory.
  void keep(EpochProfile epoch) {
    constexpr std::size_t kMaxEpochs = 50'000;
    constexpr std::int64_t kMaxNodes = 500'000;
    profiler::for_each_node(epoch.tree, [&](const auto&... /*node*/) { ++nodes_; });
    if (record_.epochs.size() == kMaxEpochs || nodes_ > kMaxNodes) {
      throw Error("{} is past the limit of {} profiles, or of {} nodes in all. Give its last part", path_,
                  with_commas(kMaxEpochs), with_commas(kMaxNodes));
    }
    record_.epochs.push_back(std::move(epoch));
  }

  void read_line(std::string_view line) {
    const auto has = [&](std::string_view text) { return line.find(text) != kNowhere; };
    for (const std::string_view label : {"; Sampled softmax ", "; SAMPLED softmax "}) {
      if (has(label)) record_.options["sampled_softmax"] = count_after(line, label);
    }
    if (has("; Sparse gradient") || has("; SPARSE gradient")) record_.options["sparse_gradient"] = true;
    const std::size_t points = record_.curve.size();
    if (has(" ; Iteration ")) {
      read_iteration(line);
    } else if (message_in(line).starts_with("Step ") && has("; ppl:") && has(" tok/s")) {
      read_step(line);
    } else if (has("Validation perplexity: ") || has("Validation BLEU: ") || has("Validation chrF: ")) {
      read_validation(line);
    } else if (has("Back end: ")) {
      read_backend(line);
    } else if (message_in(line).starts_with("Profile") && has(" target tokens") && !record_.epochs.empty()) {
      read_summary(line, record_.epochs.back());
    }
    follow_clock(time_of_day(line), /*trained=*/record_.curve.size() > points);
  }

  // Training takes the time between an iteration's line and the line before it, which leaves out validations and
  // restarts.
  void follow_clock(std::optional<double> time, bool trained) {
    constexpr double kDay = 86'400;
    if (!time) return;
    if (trained && last_time_) clock_seconds_ += *time - *last_time_ + (*time < *last_time_ - kDay / 2 ? kDay : 0);
    clock_seconds_ = std::max(clock_seconds_, 0.0);
    last_time_ = time;
  }

  void read_validation(std::string_view line) {
    if (const auto perplexity = number_after(line, "Validation perplexity: ")) {
      // Later versions of OpenNMT validate after they print the profile.
      const bool follows = next_.epoch == 0 && !record_.epochs.empty();
      (follows ? record_.epochs.back() : next_).valid_perplexity = perplexity;
      validated_ = record_.epochs.size() - (follows ? 1 : 0);
      const std::int64_t step = record_.curve.empty() ? 0 : record_.curve.back().step;
      scores_[validated_] = by_clock_.emplace_back(QualityPoint{next_.epoch, step, clock_seconds_, *perplexity});
    } else if (!by_clock_.empty()) {
      by_clock_.back().bleu = scores_[validated_].bleu = number_after(line, "BLEU: ");
      by_clock_.back().chrf = scores_[validated_].chrf = number_after(line, "chrF: ");
    }
  }

  // OpenNMT-py's line is "Step 50/ 1000; acc: 3.91; ppl: 903.17; ...; 2954/2927 tok/s; 24 sec", with the source's speed
  // first.
  void read_step(std::string_view line) {
    const std::string_view before = line.substr(0, line.find(" tok/s"));
    const auto perplexity = number_after(line, "; ppl:");
    if (!perplexity) return;
    record_.program = "OpenNMT-py";
    record_.curve.push_back(
        {count_after(line, "Step "), *perplexity, number_after(before.substr(before.rfind(';') + 1), "").value_or(0)});
  }

  void read_iteration(std::string_view line) {
    const std::string_view iterations = line.substr(line.find("Iteration "));
    const std::int64_t iteration = count_after(iterations, "Iteration ");
    next_.epoch = count_after(line, "Epoch ");
    const auto perplexity = number_after(line, "Perplexity ");
    if (!perplexity) return;
    record_.curve.push_back({std::max(next_.epoch - 1, 0) * std::int64_t{count_after(iterations, "/")} + iteration,
                             *perplexity, number_after(line, "tokens/s ").value_or(0)});
  }

  void read_backend(std::string_view line) {
    if (record_.program.empty()) record_.program = "nmt-train";
    Hardware& hardware = record_.hardware;
    hardware = {};
    for (const char* precision : {"fp32", "tf32", "bf16", "int8"}) {
      if (line.find(precision) != kNowhere) hardware.precision = precision;
    }
    const std::size_t last_part = line.rfind(", ");
    if (last_part == kNowhere) return;
    if (const std::size_t gpu = std::min(line.find("GPU "), line.find("OpenCL ")); gpu < last_part) {
      hardware.gpu = printable(line.substr(gpu, last_part - gpu));
    } else {
      hardware.threads = count_after(line.substr(last_part), ", ");
    }
  }

  // A translation has no profile line, so its tree comes from the table under the summary.
  void read_translation(std::string_view summary_line) {
    EpochProfile run;
    std::vector<profiler::Node*> open{&run.tree};
    for (int rows = 0; line_end() < text_.size(); ++rows) {
      const std::size_t before = std::exchange(at_, line_end() + 1);
      const std::optional<TableRow> row = table_row(message_in(text_.substr(at_, line_end() - at_)));
      if (rows == 0) continue;  // This is the heading.
      if (!row || row->depth >= open.size() || rows > profiler::kMaxReadNodes) {
        at_ = before;
        break;
      }
      open.resize(row->depth + 1);
      open.push_back(&open.back()->children.emplace_back(profiler::Node{printable(row->name), row->seconds}));
      if (row->depth == 0) run.tree.seconds += row->seconds;
    }
    if (run.tree.children.empty()) return;
    read_summary(summary_line, run);
    record_.program = "nmt-translate";
    keep(std::move(run));
  }

  // A log times only whole epochs, so each one's last validation stands at its end. After a restart, or in a log that
  // lacks its first epochs, the time since the run began is not known.
  void add_validations() {
    double seconds = 0;
    int last_epoch = 0;
    for (std::size_t i = 0; i < record_.epochs.size(); ++i) {
      const EpochProfile& epoch = record_.epochs[i];
      if (epoch.basis() != "measured" || epoch.main().name != "train") continue;
      if (epoch.epoch > last_epoch + 1 || epoch.epoch < last_epoch) return record_.validations.clear();
      last_epoch = epoch.epoch;
      seconds += epoch.main().seconds;
      if (!scores_.contains(i)) continue;
      QualityPoint& point = record_.validations.emplace_back(scores_[i]);
      point.epoch = epoch.epoch;
      point.train_seconds = seconds;
    }
  }

  // The summary says what work a tree stands for, and how far its times can be trusted. Only a record has the rest.
  void read_summary(std::string_view line, EpochProfile& epoch) {
    const auto count = [&](std::string_view label) {
      return static_cast<std::int64_t>(std::min(number_after(line, label).value_or(0), 1e18));
    };
    if (record_.program.empty()) record_.program = "nmt-train";
    epoch.epoch = count_after(line, "of epoch ");
    epoch.tokens = {count(" batches, "), count(" source and ")};
    const std::string_view head = line.substr(0, line.find(" batches, "));
    epoch.batches = count_after(head.substr(head.rfind(' ') + 1), "");
    if (line.find("% of the epoch") != kNowhere)
      epoch.share = std::clamp(number_after(line.substr(line.find("Profile")), ": ").value_or(100) / 100, 1e-4, 0.9999);
    if (const auto error = number_after(line, "to within ")) epoch.projection_error = *error / 100;
    if (const auto noise = number_after(line, "; noise ")) epoch.noise = *noise / 100;
    epoch.run_queue_seconds = number_after(line, "STARVED of CPU for ").value_or(0) / 100 * epoch.tree.seconds *
                              std::max(record_.hardware.threads, 1);
    const std::size_t unit = line.find("FLOP/s");
    if (const auto peak = number_after(line, "; peak "); peak && unit != kNowhere && unit > 0) {
      const std::size_t thousands = std::string_view(" kMGTP").find(line[unit - 1]);
      if (thousands != kNowhere) record_.hardware.peak_flops = *peak * std::pow(1000, thousands);
    }
  }

  std::string_view text_;
  const std::string& path_;
  std::size_t at_ = 0;
  std::int64_t nodes_ = 0;
  Record record_;
  EpochProfile next_;
  std::map<std::size_t, QualityPoint> scores_;  // The key is an index of the record's epochs.
  std::size_t validated_ = 0;                   // The last validation belongs to this index.
  std::vector<QualityPoint> by_clock_;          // Without profile lines, the lines' times date the validations.
  std::optional<double> last_time_;
  double clock_seconds_ = 0;
};

}  // namespace

Record parse_log(std::string_view text, const std::string& path) { return LogReader(text, path).read(); }

}  // namespace nmt
