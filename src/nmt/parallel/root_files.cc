#include "nmt/parallel/root_files.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "nmt/data/fingerprint.h"
#include "nmt/io/file.h"

namespace nmt {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFilePieceBytes = std::size_t{1} << 20U;

bool is_file(const std::string& path) {
  std::error_code unknown;
  return path != "-" && fs::is_regular_file(path, unknown);
}

bool is_missing(const std::string& path) {
  std::error_code unknown;
  return !path.empty() && path != "-" && !fs::exists(path, unknown);
}

// A folder that cannot be listed has no files here, and fails with its reason when it is read.
Texts files_of(const Option& option, const std::string& value) try {
  return option.inner_paths ? option.inner_paths() : Texts{value};
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

std::string hash_of_file(const std::string& path) {
  if (!is_file(path)) return "";
  File file = File::open(path);
  Fingerprint hash;
  std::string piece(kFilePieceBytes, '\0');
  while (const std::size_t size = file.read_some(piece.data(), piece.size()))
    hash.add(std::as_bytes(std::span(piece.data(), size)));
  hash.end_array();
  return hash.text();
}

RootFiles::~RootFiles() {
  std::error_code already_gone;
  if (!folder_.empty()) fs::remove_all(folder_, already_gone);
}

std::string RootFiles::exact(const std::string& path) {
  if (ranks_.size() == 1) return path;
  const std::string named = ranks_.broadcast(path);
  const std::string own_hash = hash_of_file(named);
  const std::string copied = copy(named, {named}, ranks_.broadcast(own_hash) != own_hash);
  return copied.empty() ? named : copied;
}

std::string RootFiles::own_or_copy(const std::string& path) {
  const std::string copied = copy(path, {path}, is_missing(path));
  return copied.empty() ? path : copied;
}

void RootFiles::supply_inputs(OptionTable& table) {
  if (ranks_.size() == 1) return;
  for (const Option& option : table.options()) {
    // A library is for its own machine, and what a checkpoint fixes travels inside it.
    if (!option.is_path || !option.outputs.empty() || option.name == "blas_library") continue;
    const Texts own = option.is_given() || option.fixed != Restart::on_train_from ? option.texts() : Texts();
    Texts found = own;
    const std::size_t count = ranks_.all_gather_values(own.size())[0];
    for (std::size_t i = 0; i < count; ++i) {
      const Texts files = i < own.size() ? files_of(option, own[i]) : Texts();
      const bool lacks = i < own.size() && (files.empty() || std::ranges::any_of(files, is_missing));
      if (const std::string copied = copy(i < own.size() ? own[i] : "", files, lacks); !copied.empty())
        found[i] = copied;
    }
    if (found != own) table.give(option.name, found, Origin(option.origin));
  }
}

std::string RootFiles::copy(const std::string& path, const Texts& files, bool is_wanted) {
  std::vector<bool> wanted_by;
  for (const char wants : ranks_.all_gather_values<char>(is_wanted && !ranks_.is_root() ? 1 : 0))
    wanted_by.push_back(wants != 0);
  if (std::ranges::count(wanted_by, true) == 0) return "";
  const std::size_t count = ranks_.all_gather_values(std::ranges::all_of(files, is_file) ? files.size() : 0)[0];
  for (std::size_t i = 0; i < count; ++i) copy_file(ranks_.is_root() ? files[i] : "", wanted_by);
  if (count == 0) return "";
  const std::string whole_path = ranks_.broadcast(ranks_.is_root() ? fs::absolute(path).string() : "");
  return wanted_by[ranks_.rank()] ? place_of(whole_path).string() : "";
}

void RootFiles::copy_file(const std::string& path, const std::vector<bool>& wanted_by) {
  std::optional<File> file;
  if (ranks_.is_root()) file.emplace(File::open(path));
  const std::uint64_t size = ranks_.all_gather_values(file ? file->size() : 0)[0];
  const std::string whole_path = ranks_.broadcast(file ? fs::absolute(path).string() : "");
  const bool receives = wanted_by[ranks_.rank()];
  if (receives) {
    fs::create_directories(place_of(whole_path).parent_path());
    file.emplace(File::create(place_of(whole_path)));
  }
  for (std::uint64_t done = 0; done < size; done += kFilePieceBytes) {
    std::string piece(ranks_.is_root() ? std::min<std::uint64_t>(kFilePieceBytes, size - done) : 0, '\0');
    if (file && !receives) file->read_at(done, piece.data(), piece.size());
    std::vector<std::string_view> messages;
    for (const bool wants : wanted_by) messages.push_back(wants ? std::string_view(piece) : "");
    const std::vector<std::string> received = ranks_.all_to_all(messages, nullptr);
    if (file && receives) file->write(received[0]);
  }
  if (file && receives) file->close();
}

// A copy keeps its name, which may tell its format or its language. A launcher removes its own folder even if it has
// had to kill the ranks.
fs::path RootFiles::place_of(const std::string& root_path) {
  if (folder_.empty()) {
    const char* launchers = std::getenv("PMIX_SERVER_TMPDIR");
    std::string name = (launchers != nullptr ? fs::path(launchers) : fs::temp_directory_path()) / "nmt-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw system_error("create", name);
    folder_ = name;
  }
  return folder_ / fs::path(root_path).lexically_normal().relative_path();
}

}  // namespace nmt
