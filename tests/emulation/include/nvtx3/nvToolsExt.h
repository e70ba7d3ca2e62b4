#pragma once

// NOLINTBEGIN(*-identifier-naming): NVTX's names
int nvtxRangePushA(const char* name);
int nvtxRangePop();
// NOLINTEND(*-identifier-naming)
