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
  const char* command;  // The command turns FILE into PO, XLIFF or plain text.
};

constexpr std::array<OtherFormat, 17> kOtherFormats{{
    {" .po .pot ", "gettext PO", "po2xliff FILE file.xlf"},
    {" .md .markdown ", "Markdown", "md2po FILE file.po && po2xliff file.po file.xlf"},
    {" .srt .vtt .ass .ssa ", "subtitles", "sub2po FILE file.po && po2xliff file.po file.xlf"},
    {" .json ", "JSON", "json2po FILE file.po && po2xliff file.po file.xlf"},
    {" .yaml .yml ", "YAML", "yaml2po FILE file.po && po2xliff file.po file.xlf"},
    {" .properties ", "Java properties", "prop2po FILE file.po && po2xliff file.po file.xlf"},
    {" .strings ", "Apple strings", "prop2po --personality=strings FILE file.po && po2xliff file.po file.xlf"},
    {" .resx ", ".NET resources", "resx2po FILE file.po && po2xliff file.po file.xlf"},
    {" .ini ", "INI", "ini2po FILE file.po && po2xliff file.po file.xlf"},
    {" .csv ", "CSV", "csv2po FILE file.po && po2xliff file.po file.xlf"},
    {" .xml ", "XML", "flatxml2po FILE file.po && po2xliff file.po file.xlf"},
    {" .odt .ods .odp ", "OpenDocument", "odf2xliff FILE file.xlf"},
    {" .docx .doc .rtf ", "a word processor's file", "soffice --convert-to odt FILE && odf2xliff *.odt file.xlf"},
    {" .xlsx .xls ", "a spreadsheet", "soffice --convert-to ods FILE && odf2xliff *.ods file.xlf"},
    {" .pptx .ppt ", "a presentation", "soffice --convert-to odp FILE && odf2xliff *.odp file.xlf"},
    {" .pdf ", "PDF", "pdftotext FILE file.txt"},
    {" .tmx ", "a translation memory", "xmllint --xpath '//tuv[1]/seg/text()' FILE > file.txt"},
}};

}  // namespace

const char* format_of_source(const std::string& path) {
  const std::string extension = inner_extension(path);
  if (extension == ".jsonl") return "jsonl";
  if (is_listed(extension, " .html .htm .xhtml ")) return "html";
  if (is_listed(extension, kXliffExtensions)) return "xliff";
  for (const OtherFormat& format : kOtherFormats) {
    if (!is_listed(extension, format.extensions)) continue;
    throw UsageError(
        "-src {}: the name says {}, which would break if it were translated as plain lines. Convert it with: {}. "
        "The 2po and 2xliff programs are Translate Toolkit's. If it is plain lines, add -input_format text",
        path, format.name, format.command);
  }
  return nullptr;
}

}  // namespace nmt
