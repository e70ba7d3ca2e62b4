#include "nmt/base/errors.h"
#include "nmt/data/pair_formats.h"

namespace nmt {

void read_csv(File file, const Columns& /*columns*/, const PairSink& /*sink*/, Log& /*log*/) {
  throw Error("cannot read {}: this build has no libcsv. Install it and build again, or use -train_tsv", file.name());
}

}  // namespace nmt
