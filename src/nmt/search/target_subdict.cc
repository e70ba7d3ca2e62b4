#include "nmt/search/target_subdict.h"

#include <algorithm>
#include <set>

#include "nmt/base/numbers.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/text/token_survey.h"

namespace nmt {

Shortlist read_target_subdict(const std::string& path, const Vocabularies& vocabularies, Log& log) {
  std::set<WordId> ids{kPad, kUnknown, kBos, kEos};
  LineFaults unknown;
  SentenceReader reader(path);
  while (reader.next()) {
    const std::string token = normalise(reader.line(), vocabularies.rules);
    if (token.empty() || std::ranges::count(kSpecialWords, token) > 0) continue;
    if (!vocabularies.target.has(token))
      unknown.add(reader.line_number(), fmt::format("'{}' is not a target token", shown_token(token)));
    ids.insert(vocabularies.target.id(token));
  }
  reader.warn_of_faults(log);
  if (std::ssize(ids) == kSpecialCount)
    throw Error("-target_subdict {} has none of the model's target tokens, one a line", path);
  unknown.warn(path, reader.line_number(), "Such lines are skipped", log);
  log.info("The search uses {} target tokens", with_commas(ids.size()));
  return {.frequent = {ids.begin(), ids.end()}, .offsets = std::vector<std::int32_t>(vocabularies.source.size() + 1)};
}

}  // namespace nmt
