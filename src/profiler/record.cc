#include "profiler/record.h"

#include <array>
#include <charconv>
#include <cmath>

#include "profiler/fold.h"
#include "profiler/json_text.h"

namespace nmt::profiler {
namespace {

// A record holds no figure that is negative or not finite, so such a one is written as unknown.
std::string number_field(std::string_view key, double value) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), std::isfinite(value) && value > 0 ? value : 0).ptr;
  return ',' + json_string(key) + ':' + std::string(digits.begin(), end);
}

std::string children_json(const Node& parent) {
  std::string text = "[";
  for (const Node& node : parent.children) {
    text += (text.size() > 1 ? ",\n" : "") + (R"({"name":)" + json_string(node.name));
    text += number_field("seconds", node.seconds) + number_field("calls", static_cast<double>(node.calls));
    text += number_field("thread_seconds", node.thread_seconds);
    text += number_field("min_seconds", node.min_seconds) + number_field("max_seconds", node.max_seconds);
    text += number_field("operations", node.work.operations) + number_field("bytes", node.work.bytes);
    text += number_field("steps", node.work.steps) + number_field("weight_bytes", node.work.weight_bytes);
    text += R"(,"children":)" + children_json(node) + '}';
  }
  return text + ']';
}

}  // namespace

std::string format_record(const Node& root, const RunFacts& facts) {
  return R"({"format":"nmt-profile","format_version":1,"program":)" + json_string(facts.program) +
         R"(,"hardware":{"processor":)" + json_string(facts.processor) + number_field("threads", facts.threads) +
         number_field("peak_flops", facts.peak_flops) + number_field("bytes_per_second", facts.bytes_per_second) +
         number_field("step_seconds", facts.step_seconds) + R"(},"epochs":[{"tree":)" + children_json(folded(root)) +
         "}]}\n";
}

}  // namespace nmt::profiler
