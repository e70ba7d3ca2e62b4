#include "nmt/base/errors.h"
#include "nmt/document/html_parser.h"

namespace nmt {

ParsedHtml parse_html(std::string_view /*html*/) {
  throw Error("cannot read HTML: this build has no Gumbo. Install it and build again");
}

std::string decode_references(std::string_view text) { return std::string(text); }

}  // namespace nmt
