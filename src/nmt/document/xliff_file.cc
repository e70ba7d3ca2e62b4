#include "nmt/document/xliff_file.h"

#include <re2/re2.h>

#include <algorithm>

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

// XLIFF has no attribute for a lock, so Trados and memoQ each have their own, on the unit or within it.
bool has_lock(const XmlNode& element) {
  const auto locks = [](const auto& attribute) {
    return (attribute.first == "locked" || attribute.first.ends_with(":locked")) &&
           is_listed(attribute.second, " true yes 1 locked ");
  };
  return std::ranges::any_of(element.attributes, locks) || std::ranges::any_of(element.children, has_lock);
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

bool XliffFile::is(const XmlNode& node, std::string_view names) const {
  return !node.name.empty() && node.name.starts_with(prefix_) && is_listed(node.name.substr(prefix_.size()), names);
}

// The search follows only the file's structure, since suggestions and extensions have sources of their own.
void XliffFile::find_units(const XmlNode& element, Inherited inherited) {
  if (const std::string_view value = element.attribute("translate"); !value.empty())
    inherited.is_translated = value != "no";
  if (const std::string_view value = element.attribute("xml:space"); !value.empty())
    inherited.preserves_space = value == "preserve";
  if (is(element, " trans-unit unit ") && has_lock(element)) inherited.is_translated = false;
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
  if (target != nullptr && has_content(*target) && !is_copy) return;
  if (const std::string_view value = source->attribute("xml:space"); !value.empty())
    preserves_space = value == "preserve";
  units_.push_back({&element, source, target, XliffSource(*source, prefix_, preserves_space)});
}

std::vector<XliffFile::Text> XliffFile::texts() const {
  std::vector<Text> all;
  for (const Unit& unit : units_) {
    for (const std::string& text : unit.content.texts()) all.push_back({text, unit.source->line});
  }
  return all;
}

// Version 1 has ITS 2.0's attribute for the confidence. Version 2 allows no foreign one here, but a sub-state of our
// own.
void XliffFile::fill(const Unit& unit, const std::string& content, double confidence,
                     std::vector<Replacement>& changes) const {
  const std::string figure = fmt::format("{:.2f}", confidence);
  XmlAttributes marks;
  if (is_version_2_) {
    const TextRange tag = start_tag(*unit.element);
    changes.push_back(
        {tag, with_attributes(tag.of(bytes_), {{"state", "translated"}, {"subState", "nmt:mt-" + figure}})});
  } else {
    marks = {{"state", "needs-review-translation"},
             {"state-qualifier", "mt-suggestion"},
             {"xmlns:its", "http://www.w3.org/2005/11/its"},
             {"its:annotatorsRef", "mt-confidence|nmt"},
             {"its:mtConfidence", figure}};
  }
  if (unit.target == nullptr && unit.source->attribute("xml:space") == "preserve")
    marks.emplace_back("xml:space", "preserve");
  const std::string name = prefix_ + "target";
  const std::string tag = unit.target != nullptr ? std::string(start_tag(*unit.target).of(bytes_)) : '<' + name + '>';
  const std::string element = fmt::format("{}{}</{}>", with_attributes(tag, marks), content, name);
  if (unit.target != nullptr) return changes.push_back({unit.target->range(), element});
  // A new target is indented as its source is.
  const std::size_t indent = bytes_.find_last_not_of(" \t\r\n", unit.source->begin - 1) + 1;
  changes.push_back(
      {{unit.source->end, unit.source->end}, bytes_.substr(indent, unit.source->begin - indent) + element});
}

std::string XliffFile::with(std::span<const std::string> translations, std::span<const double> confidences,
                            const std::string& language, Log& log) const {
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
  for (std::size_t first = 0; const Unit& unit : units_) {
    const std::size_t count = unit.content.texts().size();
    const std::optional<std::string> content = unit.content.target(bytes_, translations.subspan(first, count),
                                                                   !encoding.empty() && !encoding.starts_with("utf"));
    if (content) {
      fill(unit, *content, std::ranges::min(confidences.subspan(first, count)), changes);
      ++filled;
    } else {
      log.warning("{}, line {}: the translation does not keep the inline codes, so the target stays empty", name_,
                  unit.source->line);
    }
    first += count;
  }
  log.info("{}: filled {} targets, and left {} units that are translated, locked or blank", name_, with_commas(filled),
           with_commas(kept_units_));
  std::string result;
  std::size_t done = 0;
  for (const Replacement& change : changes) {
    result.append(bytes_, done, change.begin - done).append(change.bytes);
    done = change.end;
  }
  return result.append(bytes_, done);
}

}  // namespace nmt
