#include "nmt/document/xliff_file.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "nmt/io/byte_source.h"
#include "nmt/unicode/language_names.h"

namespace nmt {
namespace {

using XmlAttributes = std::vector<std::pair<std::string, std::string>>;

// Returns a start tag with these attributes set, and all else as it was written. An empty element's tag is opened.
std::string with_attributes(std::string_view tag, const XmlAttributes& attributes) {
  static const RE2 one(R"((\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')))", RE2::Latin1);
  std::string result(tag.substr(0, tag.find_first_of(" \t\r\n/>")));
  re2::StringPiece rest(tag.data() + result.size(), tag.size() - result.size());
  for (std::string written, name; RE2::Consume(&rest, one, &written, &name);) {
    if (std::ranges::count(attributes, name, &XmlAttributes::value_type::first) == 0) result += written;
  }
  for (const auto& [name, value] : attributes) result += fmt::format(R"( {}="{}")", name, value);
  return result + '>';
}

TextRange start_tag(const XmlNode& element) { return {element.begin, element.content.begin}; }

// XLIFF has no attribute for a lock, so memoQ has its own on a unit, and Trados on the description of each segment.
bool is_locked(const XmlNode& element) {
  return std::ranges::any_of(element.attributes, [](const auto& attribute) {
    return (attribute.first == "locked" || attribute.first.ends_with(":locked")) &&
           is_listed(attribute.second, " true yes 1 locked ");
  });
}

std::set<std::string_view> locked_segments(const XmlNode& unit) {
  std::set<std::string_view> ids;
  for (const XmlNode& child : unit.children) {
    for (const XmlNode& description : child.children) {
      if (is_locked(description)) ids.insert(description.attribute("id"));
    }
  }
  return ids;
}

}  // namespace

XliffFile::XliffFile(const std::string& path) {
  constexpr std::size_t kMaxBytes = 200'000'000;
  File file = File::open(path);
  name_ = file.name();
  std::optional<std::string> bytes = read_text(std::move(file), kMaxBytes);
  if (!bytes) throw Error("{} is past the limit of {} bytes for XLIFF", name_, with_commas(kMaxBytes));
  bytes_ = std::move(*bytes);
  tree_ = parse_xml(bytes_, name_);
  const XmlNode& root = tree_.root;
  prefix_ = root.name.substr(0, root.name.find(':') + 1);
  if (!is(root, " xliff "))
    throw Error("{}, line {}: this is not XLIFF, since its root is <{}>", name_, root.line, root.name);
  is_version_2_ = root.attribute("version").starts_with("2.");
  if (!is_version_2_ && !root.attribute("version").starts_with("1."))
    throw Error("{}, line {}: XLIFF has the versions 1.x and 2.x, not '{}'", name_, root.line,
                root.attribute("version"));
  find_units(root, {});
}

// The search follows only the file's structure, since suggestions and extensions have sources of their own.
void XliffFile::find_units(const XmlNode& element, Inherited inherited) {
  if (const std::string_view value = element.attribute("translate"); !value.empty())
    inherited.is_translated = value != "no";
  if (const std::string_view value = element.attribute("xml:space"); !value.empty())
    inherited.preserves_space = value == "preserve";
  if (is_locked(element)) inherited.is_translated = false;
  if (is(element, " trans-unit segment ")) {
    const std::size_t before = units_.size();
    if (inherited.is_translated) add_unit(element, inherited.preserves_space);
    if (units_.size() == before) ++kept_units_;
    return;
  }
  note_language(element);
  for (const XmlNode& child : element.children) {
    if (is(child, " file body group unit trans-unit segment ")) find_units(child, inherited);
  }
}

void XliffFile::note_language(const XmlNode& element) {
  const std::string target(element.attribute(is_version_2_ ? "trgLang" : "target-language"));
  if (target_language_.empty()) target_language_ = target;
  if (target.empty() || target == target_language_ || language_match(target, target_language_) > 0) return;
  throw Error("{}, line {}: this <file> is to be in {}, and an earlier one in {}. Give each language a file of its own",
              name_, element.line, target, target_language_);
}

// Some tools prepare a target with the empty shells of its source's segments.
bool XliffFile::has_content(const XmlNode& element) const {
  return std::ranges::any_of(element.children, [&](const XmlNode& child) {
    return child.name.empty() ? !trimmed(child.text).empty() : !is(child, " g pc mrk ") || has_content(child);
  });
}

void XliffFile::add_unit(const XmlNode& element, bool preserves_space) {
  const XmlNode* source = element.child(prefix_ + "seg-source");
  if (source == nullptr) source = element.child(prefix_ + "source");
  if (source == nullptr) throw Error("{}, line {}: this <{}> has no <source>", name_, element.line, element.name);
  const XmlNode* target = element.child(prefix_ + "target");
  const std::string_view state = (is_version_2_ || target == nullptr ? element : *target).attribute("state");
  if (!has_content(*source) || element.attribute("approved") == "yes" ||
      is_listed(state, " final signed-off reviewed "))
    return;
  // Other tools prepare a target as a copy of its source, and say so in its state.
  const bool is_copy = target != nullptr && is_listed(state, " new needs-translation initial ") &&
                       target->content.of(bytes_) == source->content.of(bytes_);
  if (const std::string_view value = source->attribute("xml:space"); !value.empty())
    preserves_space = value == "preserve";
  Unit unit{&element, source, target};
  if (target != nullptr && !is_copy) add_empty_segments(unit, preserves_space);
  if (unit.parts.empty() && locked_segments(element).empty() && (target == nullptr || is_copy || !has_content(*target)))
    unit.parts.push_back({XliffSource(*source, prefix_, preserves_space)});
  if (std::erase_if(unit.parts, [](const Part& part) { return part.content.is_nested_message(); }) > 0)
    nested_messages_.push_back(source->line);
  if (!unit.parts.empty()) units_.push_back(std::move(unit));
}

void XliffFile::find_segments(const XmlNode& element, std::map<std::string_view, const XmlNode*>& segments) const {
  for (const XmlNode& child : element.children) {
    if (is(child, " mrk ") && child.attribute("mtype") == "seg") {
      segments.emplace(child.attribute("mid"), &child);
    } else {
      find_segments(child, segments);
    }
  }
}

// A translation memory may have filled some of a unit's segments already.
void XliffFile::add_empty_segments(Unit& unit, bool preserves_space) const {
  std::map<std::string_view, const XmlNode*> sources;
  std::map<std::string_view, const XmlNode*> targets;
  find_segments(*unit.source, sources);
  find_segments(*unit.target, targets);
  const std::set<std::string_view> locked = locked_segments(*unit.element);
  for (const auto& [id, segment] : targets) {
    if (sources.contains(id) && has_content(*sources[id]) && !has_content(*segment) && !locked.contains(id))
      unit.parts.push_back({XliffSource(*sources[id], prefix_, preserves_space), segment});
  }
}

std::vector<XliffFile::Text> XliffFile::texts() const {
  std::vector<Text> all;
  for (const Unit& unit : units_) {
    for (const Part& part : unit.parts) {
      for (const std::string& text : part.content.texts()) all.push_back({text, unit.source->line});
    }
  }
  return all;
}

// Version 1 has ITS 2.0's attribute for the confidence. Version 2 allows no foreign one here.
std::string XliffFile::marked_target_tag(const Unit& unit, const std::string& confidence) const {
  XmlAttributes marks;
  if (!is_version_2_) {
    marks = {{"state", "needs-review-translation"},
             {"state-qualifier", "mt-suggestion"},
             {"xmlns:its", "http://www.w3.org/2005/11/its"},
             {"its:annotatorsRef", "mt-confidence|nmt"},
             {"its:mtConfidence", confidence}};
  }
  if (unit.target != nullptr) return with_attributes(start_tag(*unit.target).of(bytes_), marks);
  if (unit.source->attribute("xml:space") == "preserve") marks.emplace_back("xml:space", "preserve");
  return with_attributes('<' + prefix_ + "target>", marks);
}

bool XliffFile::fill(const Unit& unit, std::span<const XliffTranslation>& translations,
                     std::vector<Replacement>& changes) const {
  const bool only_ascii = !tree_.encoding.empty() && !tree_.encoding.starts_with("utf");
  std::optional<std::string> content;
  std::optional<double> least;
  for (const Part& part : unit.parts) {
    const std::span own = translations.first(part.content.texts().size());
    translations = translations.subspan(own.size());
    content = part.content.target(bytes_, own, only_ascii);
    if (!content) continue;
    for (const XliffTranslation& one : own) least = std::min(least.value_or(1), one.confidence);
    if (const XmlNode* segment = part.segment) {
      changes.push_back({segment->range(), fmt::format("{}{}</{}>", with_attributes(start_tag(*segment).of(bytes_), {}),
                                                       *content, segment->name)});
    }
  }
  if (!least) return false;

  const std::string confidence = fmt::format("{:.2f}", *least);
  if (const TextRange tag = start_tag(*unit.element); is_version_2_)
    changes.push_back(
        {tag, with_attributes(tag.of(bytes_), {{"state", "translated"}, {"subState", "nmt:mt-" + confidence}})});
  const std::string tag = marked_target_tag(unit, confidence);
  const std::string target = fmt::format("{}{}</{}target>", tag, content.value_or(""), prefix_);
  if (unit.parts[0].segment != nullptr) {
    changes.push_back({start_tag(*unit.target), tag});
  } else if (unit.target != nullptr) {
    changes.push_back({unit.target->range(), target});
  } else {
    // A new target is indented as its source is.
    const std::size_t indent = bytes_.find_last_not_of(" \t\r\n", unit.source->begin - 1) + 1;
    changes.push_back(
        {{unit.source->end, unit.source->end}, bytes_.substr(indent, unit.source->begin - indent) + target});
  }
  return true;
}

std::string XliffFile::with(std::span<const XliffTranslation> translations, const std::string& language,
                            Log& log) const {
  std::vector<Replacement> changes;
  const std::string& encoding = tree_.encoding;
  if (encoding.starts_with("utf") && encoding != "utf-8") {
    const std::size_t at = lower_ascii(bytes_.substr(0, tree_.root.begin)).find(encoding);
    changes.push_back({{at, at + encoding.size()}, "UTF-8"});
  }
  if (needs_language()) {
    const TextRange tag = start_tag(tree_.root);
    changes.push_back({tag, with_attributes(tag.of(bytes_), {{"trgLang", language}})});
  }
  int filled = 0;
  for (const Unit& unit : units_) {
    if (fill(unit, translations, changes)) {
      ++filled;
    } else {
      log.warning("{}, line {}: no translation kept the inline codes, so the target stays empty", name_,
                  unit.source->line);
    }
  }
  for (const std::int64_t line : nested_messages_)
    log.warning(
        "{}, line {}: a message with a plural or a choice cannot be translated whole, so its target stays empty", name_,
        line);
  log.info("{}: targets filled: {}. Units left as they were: {}", name_, with_commas(filled),
           with_commas(kept_units_ + std::ssize(units_) - filled));
  std::ranges::stable_sort(changes, {}, &Replacement::begin);
  std::string result;
  std::size_t done = 0;
  for (const Replacement& change : changes) {
    result.append(bytes_, done, change.begin - done).append(change.bytes);
    done = change.end;
  }
  return result.append(bytes_, done);
}

}  // namespace nmt
