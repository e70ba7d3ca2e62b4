#include "nmt/trace/chrome_format.h"

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <streambuf>
#include <utility>

#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "nmt/profile/record.h"
#include "nmt/trace/event_collector.h"

namespace nmt::trace {
namespace {

// Hands a source's pieces to the JSON parser, and knows the line that it has reached.
class Pieces final : public std::streambuf {
 public:
  Pieces(std::string start, ByteSource* rest) : piece_(std::move(start)), rest_(rest) { offer(); }

  [[nodiscard]] std::int64_t line() const { return lines_before_ + std::count(eback(), gptr(), '\n') + 1; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  void offer() { setg(piece_.data(), piece_.data(), piece_.data() + piece_.size()); }

  int_type underflow() override try {
    lines_before_ += std::ranges::count(piece_, '\n');
    piece_.clear();
    while (piece_.empty() && rest_ != nullptr && rest_->read(piece_)) {
    }
    offer();
    has_ended_ = piece_.empty();
    return has_ended_ ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  } catch (const Error& error) {
    throw Error("{}, at line {} of the trace", error.what(), lines_before_ + 1);
  }

  std::string piece_;
  ByteSource* rest_;
  std::int64_t lines_before_ = 0;
  bool has_ended_ = false;
};

// A double has steps of a quarter of a microsecond at today's time since 1970, so the decimals are read apart.
std::optional<Nanoseconds> nanoseconds_in(std::string_view microseconds) {
  constexpr double kMost = 4e15;  // The sum of two such times still fits.
  const std::optional<double> value = number_in<double>(microseconds);
  if (!value || !(std::abs(*value) <= kMost)) return std::nullopt;
  if (*value < 0 || microseconds.find_first_of("eE") != std::string_view::npos) return std::llround(*value * 1e3);
  const std::size_t point = std::min(microseconds.find('.'), microseconds.size());
  return number_in<Nanoseconds>(microseconds.substr(0, point)).value_or(0) * 1000 +
         std::llround(number_in<double>(microseconds.substr(point)).value_or(0) * 1e3);
}

// Takes the parser's calls. It builds no value, so it needs no memory for what it passes over.
class EventParser {
 public:
  using json = nlohmann::json;

  EventParser(const Pieces& input, const std::string& path) : input_(input), path_(path) {}

  bool null() { return other_value(); }
  bool boolean(bool /*value*/) { return other_value(); }
  bool binary(json::binary_t& /*value*/) { return other_value(); }
  bool number_integer(std::int64_t value) { return whole_number(value); }
  bool number_unsigned(std::uint64_t value) {
    return whole_number(static_cast<std::int64_t>(std::min<std::uint64_t>(value, INT64_MAX)));
  }
  bool number_float(double value, const std::string& digits) {
    const bool is_id = target_.text != nullptr && std::abs(value) < 1e18 && value == std::trunc(value);
    return is_id ? whole_number(std::llround(value)) : string(digits);
  }

  bool string(const std::string& text) {
    if (target_.text != nullptr) *target_.text = text;
    if (target_.time != nullptr) {
      *target_.time = nanoseconds_in(text);
      if (!*target_.time) fail("its ts or dur is no time in microseconds");
    }
    // A file that went through a table has 7.0 or "7" for 7.
    const std::optional<double> number = target_.number != nullptr ? number_in<double>(text) : std::nullopt;
    if (number && std::abs(*number) < 1e18) *target_.number = std::llround(*number);
    target_ = {};
    return is_not_an_event();
  }

  bool key(const std::string& name) {
    target_ = {};
    if (depth_ == event_depth_) {
      choose_event_field(name);
    } else if (event_depth_ > 0) {
      if (in_args_ && depth_ == event_depth_ + 1) choose_argument(name);
    } else if (depth_ == 1) {
      section_ = name;
    } else {
      choose_fact(name);
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    no_time_is_due();
    if (++depth_ == event_depth_) event_.clear();
    return true;
  }

  bool end_object() {
    if (depth_ == event_depth_) {
      if (const char* fault = collector_.add(event_)) fail(fault);
      ++events_read_;
    } else if (depth_ == 3 && section_ == "deviceProperties") {
      device_names_[device_] = std::exchange(device_name_, {});
    }
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    other_value();
    if (depth_ == 0 || (depth_ == 1 && section_ == "traceEvents")) event_depth_ = depth_ + 2;
    ++depth_;
    return true;
  }

  bool end_array() {
    if (depth_-- == event_depth_ - 1) event_depth_ = -1;
    return true;
  }

  // The format lets a bare list go without its last bracket, so that a program that dies still leaves a trace.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const json::exception& error) {
    if (input_.has_ended() && depth_ == 1 && event_depth_ == 2) return false;
    if (input_.has_ended())
      throw Error("{}, line {}: the trace is cut short, after {} events", path_, input_.line(),
                  with_commas(events_read_));
    const std::string_view message = error.what();
    throw Error("{}: {}", path_, printable(message.substr(message.find(' ') + 1, 300)));
  }

  [[nodiscard]] Events finish() {
    Events events = collector_.finish(device_names_);
    if (rank_ >= 0 && rank_ < INT32_MAX / 4) events.rank = static_cast<int>(rank_);
    events.is_timeline = is_timeline_;
    return events;
  }

 private:
  // At most one of these says where the value of the last key goes.
  struct Target {
    std::string* text = nullptr;
    std::optional<Nanoseconds>* time = nullptr;
    std::int64_t* number = nullptr;
  };

  [[noreturn]] void fail(std::string_view fault) const {
    throw Error("{}, line {}, event {}: {}", path_, input_.line(), with_commas(events_read_ + 1), fault);
  }

  bool is_not_an_event() {
    if (depth_ == event_depth_ - 1) fail("it is not an object");
    return true;
  }

  void no_time_is_due() {
    if (std::exchange(target_, {}).time != nullptr) fail("its ts or dur is not a number");
  }

  bool other_value() {
    no_time_is_due();
    return is_not_an_event();
  }

  bool whole_number(std::int64_t value) {
    if (target_.text != nullptr || target_.time != nullptr) return string(std::to_string(value));
    if (target_.number != nullptr) *target_.number = value;
    return other_value();
  }

  void choose_event_field(std::string_view name) {
    in_args_ = name == "args";
    if (name == "ph") target_.text = &event_.phase;
    if (name == "cat") target_.text = &event_.category;
    if (name == "name") target_.text = &event_.name;
    if (name == "pid") target_.text = &event_.process;
    if (name == "tid") target_.text = &event_.thread;
    if (name == "ts") target_.time = &event_.time;
    if (name == "dur") target_.time = &event_.duration;
  }

  void choose_argument(std::string_view name) {
    if (name == "name") target_.text = &event_.given_name;
    if (name == "correlation") target_.number = &event_.correlation;
    if (name == "Sequence number") target_.number = &event_.sequence_number;
    if (name == "Fwd thread id") target_.number = &event_.forward_thread;
    if (name == "device") target_.number = &event_.device;
    if (name == "step") target_.number = &event_.step;
    if (name == "source_tokens") target_.number = &event_.source_tokens;
    if (name == "target_tokens") target_.number = &event_.target_tokens;
  }

  void choose_fact(std::string_view name) {
    if (depth_ == 2 && section_ == "distributedInfo" && name == "rank") target_.number = &rank_;
    if (depth_ == 2 && section_ == "otherData" && name == "dropped_events") is_timeline_ = true;
    if (depth_ != 3 || section_ != "deviceProperties") return;
    if (name == "id") target_.number = &device_;
    if (name == "name") target_.text = &device_name_;
  }

  const Pieces& input_;
  const std::string& path_;
  EventCollector collector_;
  RawEvent event_;
  Target target_;
  std::int64_t depth_ = 0;         // This many objects and lists are open.
  std::int64_t event_depth_ = -1;  // Inside the list of events, it is the depth of an event's keys.
  std::int64_t events_read_ = 0;
  bool in_args_ = false;
  std::string section_;  // This is the last key of the outermost object.
  std::int64_t rank_ = -1;
  bool is_timeline_ = false;
  std::int64_t device_ = 0;
  std::string device_name_;
  std::map<std::int64_t, std::string> device_names_;
};

}  // namespace

bool starts_a_trace(std::string_view start, std::size_t fresh) {
  constexpr std::string_view kKey = R"("traceEvents")";
  constexpr std::size_t kLookBack = 64;
  constexpr std::size_t kFirstEventBytes = 4096;
  const std::string_view head = trimmed(start.substr(start.starts_with("\xef\xbb\xbf") ? 3 : 0, kFirstEventBytes));
  if (head.starts_with('[')) return trimmed(head.substr(1)).starts_with('{') && head.find(R"("ph")") != head.npos;
  if (!head.starts_with('{')) return false;
  for (std::size_t at = fresh - std::min(fresh, kLookBack); (at = start.find(kKey, at)) != start.npos;) {
    at += kKey.size();
    if (trimmed(start.substr(at, kLookBack - kKey.size())).starts_with(':')) return true;
  }
  return false;
}

Events read_events(std::string start, ByteSource* rest, const std::string& path) {
  Pieces pieces(std::move(start), rest);
  std::istream input(&pieces);
  EventParser parser(pieces, path);
  nlohmann::json::sax_parse(input, &parser);
  return parser.finish();
}

}  // namespace nmt::trace
