#pragma once

#include "nmt/base/log.h"
#include "nmt/io/file.h"

namespace nmt {

// A new file of TensorBoard's events in a folder.
class EventFile {
 public:
  explicit EventFile(const std::string& folder);

  // Has TensorBoard drop what an earlier start logged from this step on, which a crash has undone.
  void restart_at(std::int64_t step);
  // Writes the figures under the tags `group/name`.
  void add_scalars(std::string_view group, std::int64_t step, const Figures& figures);

 private:
  void write_event(std::int64_t step, const std::string& contents);

  File file_;
};

}  // namespace nmt
