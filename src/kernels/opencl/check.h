#pragma once

#include <CL/opencl.hpp>
#include <stdexcept>
#include <string>

#include "kernels/host_memory.h"

namespace nmt::kernels::opencl {

// `action` completes "could not ...". A driver may take a buffer's memory only when a kernel first uses it, so any call
// can run out.
inline void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  const std::string failure = std::string("could not ") + action + " (error " + std::to_string(status) + ")";
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
    throw OutOfMemory("out of memory on the OpenCL device: the driver " + failure);
  throw std::runtime_error("OpenCL " + failure);
}

// Returns what `create` makes, given a place for its status.
template <class Create>
auto checked(const char* action, const Create& create) {
  cl_int status = CL_SUCCESS;
  auto made = create(&status);
  check(status, action);
  return made;
}

}  // namespace nmt::kernels::opencl
