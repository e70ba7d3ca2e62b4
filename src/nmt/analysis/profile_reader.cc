#include "nmt/analysis/profile_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "nmt/base/errors.h"
#include "profiler/line_format.h"

namespace nmt {
namespace {

constexpr auto kNowhere = std::string_view::npos;

// Returns the number that follows `label`, which may have commas between its thousands.
std::optional<double> number_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == kNowhere) return std::nullopt;
  std::string digits(line.substr(at + label.size(), 32));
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

// Picks the profile, iteration and validation lines out of a log. A pasted tree is a log with nothing else in it.
class LogReader {
 public:
  LogReader(std::string_view text, const std::string& path) : text_(text), path_(path) {}

  Record read() {
    for (; at_ < text_.size(); at_ = line_end() + 1) {
      const std::string_view line = text_.substr(at_, line_end() - at_);
      if (const std::size_t start = tree_start(line); start != kNowhere) {
        read_tree(start, line.find("projection: ") < start);
      } else {
        read_line(line);
      }
    }
    if (record_.epochs.empty())
      throw Error("{} holds no profile line. Train with -profiler, or keep a record with -profiler_output", path_);
    return std::move(record_);
  }

 private:
  [[nodiscard]] std::size_t line_end() const { return std::min(text_.find('\n', at_), text_.size()); }

  // A tree starts after a label, or at a name that begins the line and opens a bracket.
  static std::size_t tree_start(std::string_view line) {
    const std::size_t prefix = line.starts_with('[') ? line.find("] ") : kNowhere;
    const std::size_t start = line.find_first_not_of(" \t", prefix == kNowhere ? 0 : prefix + 2);
    if (start == kNowhere) return kNowhere;
    for (const std::string_view label : {"profile:", "projection:"}) {
      const std::size_t at = line.find(label);  // A tag may come before it.
      if (at != kNowhere && (at == start || line.find(":{", at) != kNowhere)) return at + label.size();
    }
    const std::size_t colon = line.find(':', start);
    if (colon == kNowhere || line.find(' ', start) < colon - 1) return kNowhere;
    const std::size_t bracket = line.find_first_not_of(' ', colon + 1);
    return bracket != kNowhere && (line[bracket] == '{' || line[bracket] == '<') ? start : kNowhere;
  }

  void read_tree(std::size_t start, bool projected) try {
    at_ += start;
    next_.tree = profiler::parse_line(text_, at_);
    make_printable(next_.tree);
    if (projected) next_.projection_error = 0;
    record_.epochs.push_back(std::exchange(next_, {}));
  } catch (const profiler::SyntaxError& error) {
    const std::string_view before = text_.substr(0, error.offset);
    throw Error("{}, line {}, column {}: {}", path_, std::ranges::count(before, '\n') + 1,
                before.size() - (before.rfind('\n') + 1) + 1, error.what());
  }

  void read_line(std::string_view line) {
    const auto has = [&](std::string_view text) { return line.find(text) != kNowhere; };
    for (const std::string_view label : {"; Sampled softmax ", "; SAMPLED softmax "}) {
      if (has(label)) record_.options["sampled_softmax"] = count_after(line, label);
    }
    if (has(" ; Iteration ")) {
      read_iteration(line);
    } else if (const auto perplexity = number_after(line, "Validation perplexity: ")) {
      // Later versions of OpenNMT validate after they print the profile.
      (next_.epoch == 0 && !record_.epochs.empty() ? record_.epochs.back() : next_).valid_perplexity = perplexity;
    } else if (has("Back end: ")) {
      read_backend(line);
    } else if (has("] Profile") && has(" target tokens") && !record_.epochs.empty()) {
      read_summary(line, record_.epochs.back());
    }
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
    Hardware& hardware = record_.hardware;
    hardware = {};
    for (const char* precision : {"fp32", "tf32", "bf16", "int8"}) {
      if (line.find(precision) != kNowhere) hardware.precision = precision;
    }
    const std::size_t last_part = line.rfind(", ");
    if (last_part == kNowhere) return;
    if (const std::size_t gpu = line.find("GPU "); gpu < last_part) {
      hardware.gpu = printable(line.substr(gpu, last_part - gpu));
    } else {
      hardware.threads = count_after(line.substr(last_part), ", ");
    }
  }

  static void read_summary(std::string_view line, EpochProfile& epoch) {
    const auto count = [&](std::string_view label) {
      return static_cast<std::int64_t>(std::min(number_after(line, label).value_or(0), 1e18));
    };
    epoch.epoch = count_after(line, "of epoch ");
    epoch.tokens = {count(" batches, "), count(" source and ")};
    const std::string_view head = line.substr(0, line.find(" batches, "));
    epoch.batches = count_after(head.substr(head.rfind(' ') + 1), "");
    if (const auto error = number_after(line, "to within ")) epoch.projection_error = *error / 100;
    if (line.find("% of the epoch") == kNowhere) return;
    epoch.share = std::clamp(number_after(line.substr(line.find("Profile")), ": ").value_or(100) / 100, 1e-4, 0.9999);
  }

  std::string_view text_;
  const std::string& path_;
  std::size_t at_ = 0;
  Record record_;
  EpochProfile next_;
};

}  // namespace

Record parse_profile(const std::string& text, const std::string& path) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string::npos && text[first] == '{';
  return is_json ? parse_record(text, path) : LogReader(text, path).read();
}

Record read_profile(const std::string& path) {
  File file = File::open(path);
  const std::string name = file.name();
  std::string text = read_profile_text(std::move(file));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  // Web pages indent with no-break spaces.
  for (std::size_t at = 0; (at = text.find("\xc2\xa0", at)) != std::string::npos;) text[at] = text[at + 1] = ' ';
  Record record = parse_profile(text, name);
  record.name = printable(path == "-" ? name : std::filesystem::path(path).stem().string());
  return record;
}

}  // namespace nmt
