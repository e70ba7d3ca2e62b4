#include "kernels/reference/reference_backend.h"

#include "kernels/reference/attention.h"
#include "kernels/reference/basic_kernels.h"
#include "kernels/reference/generator.h"
#include "kernels/reference/lstm.h"
#include "kernels/reference/update.h"

namespace nmt::kernels {

template class ReferenceBackend<float>;
template class ReferenceBackend<double>;

}  // namespace nmt::kernels
