#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace nmt {

using Texts = std::vector<std::string>;
// Null stands for an optional number that is not set.
using OptionValue = std::variant<std::monostate, bool, int, double, std::string, Texts, std::vector<int>>;

[[nodiscard]] std::string to_text(const OptionValue& value);

// JSON cannot hold a path that is not UTF-8, so such a text is stored as {"base64": ...}.
[[nodiscard]] nlohmann::json to_json(const OptionValue& value);
[[nodiscard]] Texts stored_texts(const nlohmann::json& value);

// The numbers that an option takes.
struct Bounds {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  bool high_excluded = false;
};

// Names the starts from a checkpoint to which a rule applies. Each includes those before it.
enum class Restart : std::uint8_t {
  never,
  on_continue,    // -continue or -resume
  on_train_from,  // any -train_from
};

// Names the choices of -update_vocab that let a run choose an option afresh, though its checkpoint fixes it.
enum class Reset : std::uint8_t { never, by_replace, by_replace_or_merge };

// Says who set an option's value. Each source beats those before it, whatever the order in which they come.
enum class Source : std::uint8_t {
  built_in,
  preset,
  checkpoint,
  data_file,
  demo,
  plan,  // A run that has no checkpoint yet resumes with the options that it has put aside.
  config_file,
  command_line,  // Python's keyword arguments count as the command line.
  derived,       // The value follows from what was given, as -train_from does from -resume.
};

struct Origin {
  Source source = Source::command_line;
  std::string place;  // Messages name the source in these words, such as "run.yaml, line 3".

  // Whether the user asked for the value, directly or not.
  [[nodiscard]] bool is_given() const { return source >= Source::demo; }
  // Says where the value came from, as -save_config shows it.
  [[nodiscard]] std::string text() const;
  // Returns the start of a message about the value, which is empty for the command line.
  [[nodiscard]] std::string prefix() const { return place.empty() ? "" : place + ": "; }
};

constexpr const char* kTrueOrFalse = "true or false";

// Reads true, yes, on or 1, or their opposites, in any case.
[[nodiscard]] std::optional<bool> boolean_in(std::string_view text);

// A file that an option makes the program write.
struct Output {
  // A run decides for itself which of its checkpoints it may replace.
  enum class Format : std::uint8_t { text, log, model, data, checkpoint };

  std::string suffix;       // The suffix follows the option's value, if that is a prefix.
  std::string may_replace;  // This option may name the same file, since it is read first and the output continues it.
  Format format = Format::text;
  std::string_view true_extensions;  // These names would promise another format for any other output, but fit this one.
};

struct Option {
  std::string name;
  std::string section;
  std::string help;
  std::string takes;  // Messages say what is allowed in these words: "a whole number from 1 to 64".
  OptionValue default_value;
  Origin origin{Source::built_in};
  bool is_path = false;                // The option names a file that no output may replace.
  bool may_be_empty = true;            // Only a list can be.
  std::function<Texts()> inner_paths;  // An option that names a folder lists the files that are read from it.
  Texts lacking_choices;               // OpenNMT has these values too.
  std::vector<Output> outputs;
  std::optional<Restart> inherited;  // Every option of training must declare this, or its section.
  Restart fixed = Restart::never;
  Reset reset = Reset::never;
  bool describes_corpus = false;  // The option says where the text is, so -data takes its place.
  bool is_per_process = false;    // The processes of one run may differ in the option.

  // Where this machine or these files have changed the value, a saved configuration still has what was asked for.
  std::optional<std::pair<OptionValue, Origin>> requested;

  std::function<OptionValue()> value;
  std::function<bool(std::string_view)> parse;  // A text that the option does not take gives false.
  std::function<void()> clear;                  // Only lists have it, since their `parse` appends.

  // Declares when a run takes the option from its checkpoint, unless it is given.
  Option& inherit(Restart when) {
    inherited = when;
    return *this;
  }
  // Declares when the checkpoint's value is the only one allowed, which implies that it is inherited.
  Option& fix(Restart when) {
    fixed = when;
    return inherit(std::max(inherited.value_or(when), when));
  }

  Option& reset_by(Reset updates) {
    reset = updates;
    return *this;
  }
  Option& per_process() {
    is_per_process = true;
    return *this;
  }

  Option& never_empty() {
    may_be_empty = false;
    return *this;
  }

  Option& lacks(Texts choices) {
    lacking_choices = std::move(choices);
    return *this;
  }

  Option& writes(std::vector<Output> files = {{}}) {
    outputs = std::move(files);
    return *this;
  }

  // Returns the value as the command line would give it. An empty value has no texts.
  [[nodiscard]] Texts texts() const;
  [[nodiscard]] bool is_given() const { return origin.is_given(); }
  [[nodiscard]] bool is_changed() const { return is_given() && value() != default_value; }
  [[nodiscard]] bool is_list() const { return static_cast<bool>(clear); }
  [[nodiscard]] bool is_boolean() const { return takes == kTrueOrFalse; }
};

// Binds names to the typed fields that the code reads. The command line, configuration files, checkpoints, `-h` and
// the manual's reference page all work from it. A field's value when it is added is its default.
class OptionTable {
 public:
  // Heads the options that are added next. They start with the traits that are declared on the result.
  Option& section(std::string title, std::optional<Restart> inherited = {}) {
    return section_ = {.section = std::move(title), .inherited = inherited};
  }

  Option& add(std::string name, bool& field, std::string help);
  // Adds a boolean whose default depends on something that is known only later.
  Option& add(std::string name, std::optional<bool>& field, std::string help);
  Option& add_path(std::string name, std::string& field, std::string help);
  Option& add(std::string name, int& field, Bounds bounds, std::string help);
  Option& add(std::string name, double& field, Bounds bounds, std::string help);
  Option& add(std::string name, std::optional<double>& field, Bounds bounds, std::string help);

  // A prefix is the start of several paths, and names no file itself.
  Option& add_path_prefix(std::string name, std::string& field, std::string help);
  Option& add_paths(std::string name, Texts& field, std::string help);
  Option& add(std::string name, std::vector<double>& field, Bounds bounds, std::string help);
  Option& add(std::string name, std::vector<int>& field, Bounds bounds, std::string help);
  // Adds a list of texts that are no paths. `takes` says in words what `accepts` does.
  Option& add_list(std::string name, Texts& field, std::string takes,
                   const std::function<bool(std::string_view)>& accepts, std::string help);
  Option& add_text(std::string name, std::string& field, std::string takes,
                   const std::function<bool(std::string_view)>& accepts, std::string help);
  Option& add_choices(std::string name, Texts& field, const Texts& names, std::string help);
  // `names` are those of the enumerators, in order.
  template <typename Enum>
  Option& add_choice(std::string name, Enum& field, const std::vector<std::string>& names, std::string help) {
    return add_choice(
        std::move(name), [&field] { return static_cast<std::size_t>(field); },
        [&field](std::size_t index) { field = static_cast<Enum>(index); }, names, std::move(help));
  }

  // Takes an option's default away, where a file decides that later. The option has no value while `is_set` is false.
  void leave_unset(std::string_view name, bool& is_set, std::string_view help);

  // Takes space-separated names that OpenNMT has and this table lacks, for give_opennmt_flag. A * ends a pattern.
  void unsupported(std::string_view names);
  [[nodiscard]] bool is_unsupported(std::string_view name) const;
  // Remembers that one of them was given, and returns whether that is the first time.
  bool note_unsupported(std::string_view name) { return given_unsupported_.emplace(name).second; }

  // Both throw a UsageError that starts with the origin's place.
  // Replaces what an option writes, where that depends on other options.
  void set_outputs(std::string_view name, std::vector<Output> outputs);
  [[nodiscard]] const Option& find(std::string_view name, const Origin& origin = {}) const;
  // Sets the option, unless a higher source has.
  void give(std::string_view name, const Texts& texts, const Origin& origin = {});
  // Sets the option for this run alone. See Option::requested.
  void adapt(std::string_view name, const Texts& texts, std::string reason);
  // Does as `give` for each option of an object such as `to_json` returns. The result has the options for which a
  // higher source holds another value.
  std::vector<const Option*> merge(const nlohmann::json& values, const Origin& origin);

  [[nodiscard]] const std::vector<Option>& options() const { return options_; }
  [[nodiscard]] bool has(std::string_view name) const;

  // Unless the condition holds, throws if one of these was given, and not at its default: it would have no effect.
  void needs(std::initializer_list<const char*> names, bool holds, std::string_view what) const;

  // Does the same with a warning, where the effect depends on the machine or the mode, so one configuration serves all.
  void warn_unless(std::initializer_list<const char*> names, bool holds, std::string_view what);
  // Options are checked before the log is open, so their warnings wait here.
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  [[nodiscard]] const Texts& warnings() const { return warnings_; }

  // Returns the options as checkpoints store them, in an object by name.
  [[nodiscard]] nlohmann::json to_json() const;

 private:
  Option& add_choice(std::string name, const std::function<std::size_t()>& get,
                     const std::function<void(std::size_t)>& set, const std::vector<std::string>& names,
                     std::string help);
  // `read` turns a text into a value of the field, or into an entry of a list, if the option takes that text.
  template <class Field, class Read>
  Option& bind(std::string name, Field& field, std::string takes, Read read, std::string help);
  Option& add_unbound(std::string name, std::string takes, std::string help, std::function<OptionValue()> value);

  Option section_;
  std::vector<Option> options_;
  std::vector<std::string> unsupported_;
  std::set<std::string> given_unsupported_;
  Texts warnings_;
};

}  // namespace nmt
