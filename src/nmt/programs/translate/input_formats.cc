#include "nmt/programs/translate/input_formats.h"

#include <array>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/io/output_checks.h"

namespace nmt {
namespace {

struct OtherFormat {
  std::string_view extensions;
  const char* name;
  const char* command;     // The command turns FILE into file.po, file.xlf or file.txt.
  const char* extra = "";  // Translate Toolkit needs this extra for it.
};

constexpr auto kOtherFormats = std::to_array<OtherFormat>({
    {" .po ", "gettext PO", "po2xliff FILE file.xlf"},
    {" .pot ", "a gettext template", "pot2po FILE file.po"},
    {" .md .markdown ", "Markdown", "md2po FILE file.po", "[markdown]"},
    {" .mdx ", "MDX", "mdx2po FILE file.po", "[markdown]"},
    {" .srt .ass .ssa .sub ", "subtitles", "sub2po FILE file.po", "[subtitles]"},
    {" .vtt .sbv ", "subtitles", "ffmpeg -i FILE file.srt && sub2po file.srt file.po", "[subtitles]"},
    {" .json ", "JSON", "json2po FILE file.po"},
    {" .arb ", "Flutter's resources", "arb2po FILE file.po"},
    {" .yaml .yml ", "YAML", "yaml2po FILE file.po", "[yaml]"},
    {" .toml ", "TOML", "toml2po FILE file.po", "[toml]"},
    {" .ini ", "INI", "ini2po FILE file.po", "[ini]"},
    {" .properties ", "Java properties", "prop2po FILE file.po"},
    {" .resx .resw ", ".NET resources", "cp FILE file.resx && resx2po file.resx file.po"},
    {" .strings .stringsdict .xcstrings ", "Apple's strings", "xcodebuild -exportLocalizations, in its project"},
    {" .ts ", "Qt's translations", "lconvert FILE -o file.xlf"},
    {" .csv ", "CSV", "csv2po FILE file.po, once its first row names the columns location and source"},
    {" .xml ", "XML", "android2po -t FILE FILE file.po, for Android's strings"},
    {" .odt .ods .odp ", "OpenDocument", "odf2xliff FILE file.xlf"},
    {" .docx .rtf .epub ", "a document", "pandoc FILE -o file.odt && odf2xliff file.odt file.xlf"},
    {" .doc .xlsx .xls .pptx .ppt ", "an office file", "odf2xliff, once it is saved as OpenDocument"},
    {" .pdf ", "PDF", "pdftotext FILE file.txt"},
    {" .tmx ", "a translation memory", "xmllint --xpath '//tuv[1]/seg/text()' FILE > file.txt"},
});

}  // namespace

const char* format_of_source(const std::string& path) {
  const std::string extension = inner_extension(path);
  if (extension == ".jsonl") return "jsonl";
  if (is_listed(extension, " .html .htm .xhtml ")) return "html";
  if (is_listed(extension, kXliffExtensions)) return "xliff";
  for (const OtherFormat& format : kOtherFormats) {
    if (!is_listed(extension, format.extensions)) continue;
    const bool gives_po = std::string_view(format.command).find("file.po") != std::string_view::npos;
    throw UsageError(
        "-src {}: the name says {}, which would break as plain lines. Convert it with: {}{}. The converters to PO "
        "and XLIFF come with: pip install 'translate-toolkit{}'. If it is plain lines, add -input_format text",
        path, format.name, format.command, gives_po ? ", and then: po2xliff file.po file.xlf" : "", format.extra);
  }
  return nullptr;
}

}  // namespace nmt
