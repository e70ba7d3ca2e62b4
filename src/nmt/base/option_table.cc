#include "nmt/base/option_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "nmt/base/base64.h"
#include "nmt/base/errors.h"
#include "nmt/base/flag_suggestions.h"
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

template <typename Number>
auto number_within(Bounds bounds) {
  return [bounds](std::string_view text) -> std::optional<Number> {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const std::optional<Number> number = number_in<Number>(text);
    if (!number || !std::isfinite(*number) || *number < bounds.low || *number > bounds.high) return std::nullopt;
    return bounds.high_excluded && *number == bounds.high ? std::nullopt : number;
  };
}

auto text_that(const std::function<bool(std::string_view)>& accepts) {
  return [accepts](std::string_view text) { return accepts(text) ? std::optional(std::string(text)) : std::nullopt; };
}

std::string describe(std::string_view kind, Bounds bounds) {
  if (std::isinf(bounds.high)) return fmt::format("{}, {} or more", kind, bounds.low);
  return fmt::format("{} from {} to {}{}", kind, bounds.low, bounds.high_excluded ? "below " : "", bounds.high);
}

Texts split_at_commas(const Texts& texts) {
  Texts parts;
  for (const std::string& text : texts) {
    for (const std::string_view part : split_at(text, ',')) parts.emplace_back(part);
  }
  return parts;
}

// Returns the text that the option does not take, if there is one.
std::optional<std::string> assign(const Option& option, Texts texts) {
  if (std::holds_alternative<std::vector<int>>(option.default_value)) texts = split_at_commas(texts);
  if (option.is_list() && option.is_path) std::erase(texts, "");
  if (option.is_list() && (option.may_be_empty || !texts.empty())) {
    option.clear();
  } else if (texts.size() != 1) {
    return to_text(texts);
  }
  const auto refused = std::ranges::find_if_not(texts, option.parse);
  return refused == texts.end() ? std::nullopt : std::optional(*refused);
}

Texts texts_of(const OptionValue& value) {
  if (const auto* numbers = std::get_if<std::vector<int>>(&value)) return stored_texts(*numbers);
  return std::holds_alternative<Texts>(value) ? std::get<Texts>(value) : Texts{to_text(value)};
}

nlohmann::json stored_text(const std::string& text) {
  if (nlohmann::json::parse(dump_json(text)) == text) return text;
  return {{"base64", to_base64(text)}};
}

// A shell expands ~ only at the start of an argument, and not in a configuration file or after -flag=.
std::optional<std::string> path_in(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) return std::nullopt;
  const char* home = std::getenv("HOME");
  std::error_code unknown;
  const bool expands = path.starts_with("~/") && home != nullptr && !std::filesystem::exists("~", unknown);
  return expands ? home + std::string(path.substr(1)) : std::string(path);
}

OptionValue value_of(const auto& field) { return field; }
template <class Value>
OptionValue value_of(const std::optional<Value>& field) {
  return field ? OptionValue(*field) : OptionValue();
}
OptionValue value_of(const std::vector<double>& field) {
  Texts texts;
  for (const double number : field) texts.push_back(to_text(number));
  return texts;
}

}  // namespace

std::optional<bool> boolean_in(std::string_view text) {
  const auto is = [lower = lower_ascii(text)](std::string_view word) { return lower == word; };
  if (is("true") || is("yes") || is("on") || is("1")) return true;
  if (is("false") || is("no") || is("off") || is("0")) return false;
  return std::nullopt;
}

Texts stored_texts(const nlohmann::json& value) {
  Texts texts;
  for (const nlohmann::json& item : value.is_array() ? value : nlohmann::json::array({value})) {
    const bool is_encoded = item.contains("base64") && item["base64"].is_string();
    const auto bytes = is_encoded ? from_base64(item["base64"].get<std::string>()) : std::nullopt;
    texts.push_back(bytes ? *bytes : item.is_string() ? item.get<std::string>() : item.dump());
  }
  return texts;
}

std::string Origin::text() const {
  if (!place.empty()) return place;
  return source == Source::built_in ? "the default" : "the command line";
}

Texts Option::texts() const {
  Texts all = texts_of(value());
  std::erase(all, "");
  return all;
}

std::string to_text(const OptionValue& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return std::string();
        } else if constexpr (std::is_same_v<T, Texts> || std::is_same_v<T, std::vector<int>>) {
          return fmt::format("{}", fmt::join(held, " "));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

nlohmann::json to_json(const OptionValue& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nlohmann::json();
        } else if constexpr (std::is_same_v<T, std::string>) {
          return stored_text(held);
        } else if constexpr (std::is_same_v<T, Texts>) {
          nlohmann::json list = nlohmann::json::array();
          for (const std::string& text : held) list.push_back(stored_text(text));
          return list;
        } else {
          return nlohmann::json(held);
        }
      },
      value);
}

template <class Field, class Read>
Option& OptionTable::bind(std::string name, Field& field, std::string takes, Read read, std::string help) {
  constexpr bool kIsList = !std::is_same_v<Field, std::string> && requires { field.clear(); };
  Option& option =
      add_unbound(std::move(name), std::move(takes), std::move(help), [&field] { return value_of(field); });
  option.parse = [&field, read = std::move(read)](std::string_view text) {
    const auto value = read(text);
    if (!value) return false;
    if constexpr (kIsList) {
      field.push_back(*value);
    } else {
      field = *value;  // NOLINT(*-optional-value-conversion): most fields are not optional.
    }
    return true;
  };
  if constexpr (kIsList) option.clear = [&field] { field.clear(); };
  return option;
}

Option& OptionTable::add_unbound(std::string name, std::string takes, std::string help,
                                 std::function<OptionValue()> value) {
  Option& option = options_.emplace_back(section_);
  option.name = std::move(name);
  option.takes = std::move(takes);
  option.help = std::move(help);
  option.default_value = value();
  option.value = std::move(value);
  return option;
}

Option& OptionTable::add(std::string name, bool& field, std::string help) {
  return bind(std::move(name), field, kTrueOrFalse, boolean_in, std::move(help));
}

Option& OptionTable::add(std::string name, std::optional<bool>& field, std::string help) {
  return bind(std::move(name), field, kTrueOrFalse, boolean_in, std::move(help));
}

Option& OptionTable::add(std::string name, int& field, Bounds bounds, std::string help) {
  return bind(std::move(name), field, describe("a whole number", bounds), number_within<int>(bounds), std::move(help));
}

Option& OptionTable::add(std::string name, double& field, Bounds bounds, std::string help) {
  return bind(std::move(name), field, describe("a number", bounds), number_within<double>(bounds), std::move(help));
}

Option& OptionTable::add(std::string name, std::optional<double>& field, Bounds bounds, std::string help) {
  return bind(std::move(name), field, describe("a number", bounds), number_within<double>(bounds), std::move(help));
}

Option& OptionTable::add(std::string name, std::vector<double>& field, Bounds bounds, std::string help) {
  return bind(std::move(name), field, describe("numbers", bounds), number_within<double>(bounds), std::move(help));
}

Option& OptionTable::add(std::string name, std::vector<int>& field, Bounds bounds, std::string help) {
  return bind(std::move(name), field, describe("whole numbers", bounds), number_within<int>(bounds), std::move(help));
}

Option& OptionTable::add_path_prefix(std::string name, std::string& field, std::string help) {
  return bind(std::move(name), field, "a path", path_in, std::move(help));
}

Option& OptionTable::add_path(std::string name, std::string& field, std::string help) {
  Option& option = add_path_prefix(std::move(name), field, std::move(help));
  option.is_path = true;
  return option;
}

Option& OptionTable::add_paths(std::string name, Texts& field, std::string help) {
  Option& option = bind(std::move(name), field, "one or more paths", path_in, std::move(help));
  option.is_path = true;
  return option;
}

Option& OptionTable::add_list(std::string name, Texts& field, std::string takes,
                              const std::function<bool(std::string_view)>& accepts, std::string help) {
  return bind(std::move(name), field, std::move(takes), text_that(accepts), std::move(help));
}

Option& OptionTable::add_text(std::string name, std::string& field, std::string takes,
                              const std::function<bool(std::string_view)>& accepts, std::string help) {
  return bind(std::move(name), field, std::move(takes), text_that(accepts), std::move(help));
}

Option& OptionTable::add_choices(std::string name, Texts& field, const Texts& names, std::string help) {
  return add_list(
      std::move(name), field, fmt::format("any of {}", fmt::join(names, ", ")),
      [names](std::string_view text) { return std::ranges::count(names, text) > 0; }, std::move(help));
}

Option& OptionTable::add_choice(std::string name, const std::function<std::size_t()>& get,
                                const std::function<void(std::size_t)>& set, const std::vector<std::string>& names,
                                std::string help) {
  const std::string takes = fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
  Option& option = add_unbound(std::move(name), takes, std::move(help), [get, names] { return names.at(get()); });
  option.parse = [set, names](std::string_view text) {
    const auto found = std::ranges::find(names, lower_ascii(text), lower_ascii);
    if (found != names.end()) set(found - names.begin());
    return found != names.end();
  };
  return option;
}

void OptionTable::leave_unset(std::string_view name, bool& is_set, std::string_view help) {
  Option& option = options_[&find(name) - options_.data()];
  option.help += fmt::format(" {}", help);
  option.default_value = {};
  option.value = [&is_set, get = option.value] { return is_set ? get() : OptionValue(); };
  option.parse = [&is_set, set = option.parse](std::string_view text) { return is_set = set(text); };
}

void OptionTable::unsupported(std::string_view names) {
  for (const std::string_view name : split_at(names, ' ')) unsupported_.emplace_back(name);
}

bool OptionTable::is_unsupported(std::string_view name) const {
  const auto covers = [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  };
  return !has(name) && std::ranges::any_of(unsupported_, covers);
}

bool OptionTable::has(std::string_view name) const {
  return std::ranges::find(options_, name, &Option::name) != options_.end();
}

const Option& OptionTable::find(std::string_view name, const Origin& origin) const {
  const auto found = std::ranges::find(options_, name, &Option::name);
  if (found != options_.end()) return *found;

  const std::string advice = did_you_mean(name, *this);
  if (is_unsupported(name))
    throw UsageError("{}-{} is an OpenNMT option that this program does not have{}", origin.prefix(), name, advice);
  throw UsageError("{}unknown option -{}{}", origin.prefix(), name, advice);
}

void OptionTable::set_outputs(std::string_view name, std::vector<Output> outputs) {
  options_[&find(name) - options_.data()].writes(std::move(outputs));
}

void OptionTable::give(std::string_view name, const Texts& texts, const Origin& origin) {
  Option& option = options_[&find(name, origin) - options_.data()];
  if (origin.source < option.origin.source) return;
  if (const auto refused = assign(option, texts)) {
    const bool is_lacking = std::ranges::count(option.lacking_choices, *refused) > 0;
    throw UsageError("{}-{} takes {}, not '{}'{}", origin.prefix(), name, option.takes, *refused,
                     is_lacking ? ", which is a choice of OpenNMT that this program does not have" : "");
  }
  option.origin = origin;
}

void OptionTable::adapt(std::string_view name, const Texts& texts, std::string reason) {
  Option& option = options_[&find(name) - options_.data()];
  option.requested = {option.value(), option.origin};
  give(name, texts, {Source::derived, std::move(reason)});
}

std::vector<const Option*> OptionTable::merge(const nlohmann::json& values, const Origin& origin) {
  std::vector<const Option*> differing;
  for (Option& option : options_) {
    const auto entry = values.find(option.name);
    if (entry == values.end() || entry->is_null()) continue;
    // Only the field can tell whether two spellings mean the same, so even a value that loses is parsed.
    const OptionValue before = option.value();
    if (const auto refused = assign(option, stored_texts(*entry)))
      throw Error("{}: its option {} is '{}', and not {}", origin.place, option.name, *refused, option.takes);
    if (origin.source >= option.origin.source) {
      option.origin = origin;
    } else if (option.value() != before) {
      assign(option, texts_of(before));
      differing.push_back(&option);
    }
  }
  return differing;
}

void OptionTable::needs(std::initializer_list<const char*> names, bool holds, std::string_view what) const {
  for (const char* name : names) {
    const Option& option = find(name);
    if (!holds && option.is_changed()) throw UsageError("-{} {} needs {}", name, to_text(option.value()), what);
  }
}

void OptionTable::warn_unless(std::initializer_list<const char*> names, bool holds, std::string_view what) {
  for (const char* name : names) {
    const Option& option = find(name);
    if (!holds && option.is_changed())
      warn(fmt::format("-{} {} has no effect without {}", name, to_text(option.value()), what));
  }
}

nlohmann::json OptionTable::to_json() const {
  nlohmann::json object = nlohmann::json::object();
  for (const Option& option : options_) {
    if (nlohmann::json value = nmt::to_json(option.value()); !value.is_null()) object[option.name] = std::move(value);
  }
  return object;
}

}  // namespace nmt
