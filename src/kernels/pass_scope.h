#pragma once

#include <string_view>

#include "profiler/profiler.h"

namespace nmt::kernels {

// Opens two nested scopes, such as generator.fwd.
class PassScope {
 public:
  PassScope(profiler::Profiler* profiler, std::string_view node, std::string_view pass)
      : node_(profiler, node), pass_(profiler, pass) {}

 private:
  profiler::Scope node_;
  profiler::Scope pass_;
};

}  // namespace nmt::kernels
