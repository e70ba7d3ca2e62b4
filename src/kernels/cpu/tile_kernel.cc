#include "kernels/cpu/tile_kernel.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <oneapi/dnnl/dnnl.hpp>
#include <stdexcept>
#include <tuple>

#include "kernels/cpu/blas.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/gemm.h"
#include "kernels/cpu/simd/int8_gemm.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/thread_team.h"
#include "kernels/quantization.h"

namespace nmt::kernels::cpu {
namespace {

using Type = TileFormat::Type;

// The result is empty if oneDNN has no implementation.
dnnl::matmul::primitive_desc describe(const dnnl::engine& engine, TileFormat format, int rows, int depth, int cols,
                                      Write write) {
  using Tag = dnnl::memory::format_tag;
  using DataType = dnnl::memory::data_type;
  struct Types {
    DataType left, right, output;
    Tag blocks;
  };
  Types types{DataType::f32, DataType::f32, DataType::f32, Tag::BA16a64b};
  if (format.type == Type::bf16) types = {DataType::bf16, DataType::bf16, DataType::f32, Tag::BA16a64b2a};
  if (format.quantized())
    types = {kLeftIsUnsigned ? DataType::u8 : DataType::s8, DataType::s8, DataType::s32, Tag::BA16a64b4a};
  depth = round_up(depth, format.values_per_lane());
  const dnnl::memory::desc left({rows, depth}, types.left, Tag::ab);
  const dnnl::memory::desc right({depth, cols}, types.right, format.blocked() ? types.blocks : Tag::ab);
  const dnnl::memory::desc output({rows, cols}, types.output, Tag::ab);

  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (write == Write::add) {
    dnnl::post_ops operations;
    operations.append_sum();
    attributes.set_post_ops(operations);
  }
#if DNNL_VERSION_MAJOR >= 3
  return {engine, left, right, output, attributes, /*allow_empty=*/true};
#else
  return {dnnl::matmul::desc(left, right, output), attributes, engine, /*allow_empty=*/true};
#endif
}

// Whether oneDNN has a fast kernel that reads a packed right operand of this type.
bool has_blocked_kernel(Type type) {
  const auto description = describe(dnnl::engine(dnnl::engine::kind::cpu, 0), {type, TileFormat::kBlockColumns}, 64, 64,
                                    64, type == Type::int8 ? Write::overwrite : Write::add);
  return description && std::string_view(description.impl_info_str()).starts_with("brg");
}

// A format is a plain value, so what it points to lasts as long as the process.
const Blas* loaded_blas(const std::string& library) {
  static std::mutex mutex;
  static std::map<std::string, Blas> loaded;
  const std::scoped_lock lock(mutex);
  return &loaded.try_emplace(library, library).first->second;
}

TileFormat int8_format(GemmLibrary library) {
  if (library == GemmLibrary::automatic)
    library = has_amx() && has_onednn_int8() ? GemmLibrary::onednn : GemmLibrary::builtin;
  if (library == GemmLibrary::builtin) return {Type::int8, strip_columns(), library};
  if (library == GemmLibrary::onednn && has_onednn_int8()) return {Type::int8, TileFormat::kBlockColumns};
  throw std::invalid_argument(std::string("-gemm ") + kGemmLibraryNames.at(static_cast<std::size_t>(library)) +
                              " has no -precision int8" + (library == GemmLibrary::onednn ? " on this processor" : ""));
}

// The rows that pass a strip together stay in the L2 cache, beside the strip and the one that is being prefetched.
int micro_block_rows(int lanes) {
  return std::clamp(static_cast<int>(l2_cache_bytes() * 3 / 8 / (lanes * sizeof(float))), 48, 192);
}

auto* best_eigen() {
#ifdef NMT_WIDE_EIGEN
  if (instruction_set() == "AVX-512") return eigen_avx512;
  if (instruction_set() == "AVX2") return eigen_avx2;
#endif
  return eigen_baseline;
}

}  // namespace

bool has_onednn_int8() { return has_blocked_kernel(Type::int8); }

TileFormat choose_tile_format(Precision precision, GemmLibrary library, const std::string& blas_library) {
  if (precision == Precision::int8) return int8_format(library);
  const bool insists = precision == Precision::bf16 && library != GemmLibrary::automatic;
  const bool amx = precision != Precision::fp32 && has_amx();
  if (library == GemmLibrary::automatic) library = amx ? GemmLibrary::onednn : GemmLibrary::builtin;
  const bool pays = (amx && library == GemmLibrary::onednn) || !bf16_dot_is_slow();
  const bool native = insists || (precision != Precision::fp32 && pays);
  const Type wide = precision == Precision::bf16 ? Type::emulated_bf16 : Type::fp32;
  switch (library) {
    case GemmLibrary::onednn:
      if (native && has_blocked_kernel(Type::bf16)) return {Type::bf16, TileFormat::kBlockColumns};
      return {wide, has_blocked_kernel(Type::fp32) ? TileFormat::kBlockColumns : 0};
    case GemmLibrary::blas:
      return {wide, 0, library, loaded_blas(blas_library)};
    case GemmLibrary::eigen:
      return {wide, 0, library};
    default:
      return {native && has_bf16_dot() ? Type::bf16 : wide, strip_columns(), library};
  }
}

LibraryName library_name(TileFormat format) {
  if (format.library == GemmLibrary::blas) return {format.blas->name(), format.blas->version()};
  if (format.library == GemmLibrary::eigen) return {"Eigen", NMT_EIGEN_VERSION};
  if (format.library == GemmLibrary::builtin) return {"built-in products"};
  const dnnl::version_t* version = dnnl::version();
  return {"oneDNN",
          std::to_string(version->major) + '.' + std::to_string(version->minor) + '.' + std::to_string(version->patch)};
}

// Creating a primitive costs more than running it, and a batch's shapes recur, so they are kept.
class TileKernel::Primitives {
 public:
  explicit Primitives(TileFormat format) : format_(format) {}

  struct Entry {
    dnnl::matmul::primitive_desc description;
    dnnl::matmul primitive;
    std::array<dnnl::memory, 4> arguments;  // left, right, output, scratchpad
    std::size_t scratchpad_bytes;
  };

  const Entry& find(int rows, int depth, int cols, Write write) {
    constexpr std::size_t kMaxEntries = 4096;  // So many entries hold about 100 MB of generated code.
    const Key key{rows, depth, cols, write};
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    if (entries_.size() == kMaxEntries) entries_.clear();

    const auto description = describe(engine_, format_, rows, depth, cols, write);
    if (!description) throw std::runtime_error("oneDNN has no GEMM for this processor");
    const auto handle = [&](const dnnl::memory::desc& shape) { return dnnl::memory(shape, engine_, DNNL_MEMORY_NONE); };
    Entry entry{description,
                dnnl::matmul(description),
                {handle(description.src_desc()), handle(description.weights_desc()), handle(description.dst_desc()),
                 handle(description.scratchpad_desc())},
                description.scratchpad_desc().get_size()};
    return entries_.emplace(key, std::move(entry)).first->second;
  }

  void execute(const Entry& entry, const std::byte* left, const std::byte* right, std::byte* output) {
    constexpr std::array kRoles{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    const std::array data{const_cast<std::byte*>(left), const_cast<std::byte*>(right), output,
                          scratchpad_.reserve(entry.scratchpad_bytes)};
    std::array<dnnl_exec_arg_t, kRoles.size()> arguments{};
    for (std::size_t i = 0; i < kRoles.size(); ++i) {
      entry.arguments[i].set_data_handle(data[i]);
      arguments[i] = {kRoles[i], entry.arguments[i].get()};
    }
    // oneDNN's C call is used, because its C++ one builds a hash map each time.
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(entry.primitive.get(), stream_.get(), kRoles.size(), arguments.data()),
        "oneDNN could not run a GEMM");
  }

 private:
  using Key = std::tuple<int, int, int, Write>;

  TileFormat format_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<Key, Entry> entries_;
  Scratch scratchpad_;
};

TileKernel::TileKernel(TileFormat format)
    : format_(format),
      int8_dot_(has_int8_dot()),
      eigen_(best_eigen()),
      primitives_(std::make_unique<Primitives>(format)) {}
TileKernel::~TileKernel() = default;
TileKernel::TileKernel(TileKernel&&) noexcept = default;

void TileKernel::gemm(const std::byte* left, const std::byte* right, int depth, Matrix output, Write write) {
  ThreadTeam::count(std::int64_t{2} * output.rows * output.cols * depth);
  const int lanes = format_.left_lanes(depth);
  if (format_.quantized()) {
    if (depth > kMaxInt8Depth) throw std::invalid_argument("a layer has too many inputs for -precision int8");
    if (format_.library == GemmLibrary::onednn) return onednn_int8_gemm(left, right, depth, output, write);
    return int8_gemm({reinterpret_cast<const std::uint32_t*>(left), reinterpret_cast<const std::uint32_t*>(right),
                      lanes, format_.right_lanes(depth), micro_block_rows(lanes), int8_dot_, output, write});
  }
  const auto* a = reinterpret_cast<const float*>(left);  // With bf16, each float stands for a pair of values.
  const auto* b = reinterpret_cast<const float*>(right);
  switch (format_.library) {
    case GemmLibrary::builtin:
      return packed_gemm({a, b, lanes, format_.right_lanes(depth), micro_block_rows(std::min(lanes, kPieceDepth)),
                          format_.type == Type::bf16, output, write});
    case GemmLibrary::blas:
      return format_.blas->gemm(a, b, depth, output, write);
    case GemmLibrary::eigen:
      return eigen_({a, b, output.row(0), output.rows, depth, output.cols, output.pitch, write == Write::add});
    default:
      primitives_->execute(primitives_->find(output.rows, depth, output.cols, write), left, right, output.data);
  }
}

// Each strip is a call of its own, since its scales lie between it and the next. Its sums then stay in cache too.
void TileKernel::onednn_int8_gemm(const std::byte* left, const std::byte* right, int depth, Matrix output,
                                  Write write) {
  const int strip = format_.strip;
  const Matrix sums =
      Matrix::over(sums_.reserve<std::int32_t>(static_cast<std::size_t>(output.rows) * strip), output.rows, strip);
  const Primitives::Entry& primitive = primitives_->find(output.rows, depth, strip, Write::overwrite);
  const float* row_steps =
      reinterpret_cast<const float*>(left) + std::ptrdiff_t{output.rows} * format_.left_lanes(depth);
  for (int col = 0; col < output.cols; col += strip, right += format_.right_bytes(depth, strip)) {
    primitives_->execute(primitive, left, right, sums.data);
    const auto* corrections =
        reinterpret_cast<const std::int32_t*>(right) + std::ptrdiff_t{format_.right_lanes(depth)} * strip;
    scale_sums(sums, {row_steps, corrections, reinterpret_cast<const float*>(corrections + strip)},
               output.columns(col, std::min(strip, output.cols - col)), write);
  }
}

std::string TileKernel::implementation(int rows, int depth, int cols) {
  return primitives_->find(rows, depth, cols, Write::add).description.impl_info_str();
}

}  // namespace nmt::kernels::cpu
