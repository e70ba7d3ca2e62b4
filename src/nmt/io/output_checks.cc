#include "nmt/io/output_checks.h"

#include <unistd.h>

#include <array>

#include "nmt/base/option_table.h"
#include "nmt/base/strings.h"
#include "nmt/io/file.h"

namespace nmt {

namespace fs = std::filesystem;

namespace {

using Format = Output::Format;

// A safetensors file has its header's length, which is below 2^32, and then a JSON object.
Format format_of_file(const std::string& path) {
  if (!can_read_twice(path) || access(path.c_str(), R_OK) != 0) return Format::text;
  std::array<char, 9> bytes{};
  const std::string_view start(bytes.data(), File::open(path).read_some(bytes.data(), bytes.size()));
  if (start.starts_with("nmt-data")) return Format::data;
  return start.size() == bytes.size() && start.ends_with(std::string_view("\0\0\0\0{", 5)) ? Format::model
                                                                                           : Format::text;
}

void check_earlier_file(const NamedPath& named, bool overwrite) {
  const Format earlier = named.output.format == Format::checkpoint ? Format::text : format_of_file(named.path);
  const bool is_same_kind = earlier == named.output.format;
  std::error_code unknown;
  if (earlier == Format::text && named.output.format == Format::model && !overwrite &&
      fs::is_regular_file(named.path, unknown) && !fs::is_empty(named.path, unknown)) {
    throw UsageError("-{} would overwrite {}, which is no model. Name another file, or add -overwrite", named.option,
                     named.path);
  }
  if (earlier == Format::text || (is_same_kind && overwrite)) return;
  throw UsageError("-{} would overwrite the {} {}. Name another file{}", named.option,
                   earlier == Format::model ? "model" : "data file", named.path,
                   is_same_kind ? ", or add -overwrite" : "");
}

// OpenNMT's scripts call their models .t7, so that name stays open to one.
void check_name(const NamedPath& named) {
  constexpr std::string_view kNeverWritten =
      " .onnx .pt .pth .ckpt .gguf .tflite .pb .h5 .npz .npy .mat .mlmodel .pkl .parquet .zip .7z .rar .tar .tgz .lz4 "
      ".pdf .doc .docx .odt .rtf .epub .xls .xlsx .ods .ppt .pptx .png .jpg .jpeg .svg .tmx .xlf .xliff .sdlxliff .po "
      ".mo ";
  const bool is_text = named.output.format == Format::text || named.output.format == Format::log;
  const std::string_view other_kind = is_text ? " .safetensors .nmt .t7 " : " .gz .xz .bz2 .zst .txt .json ";
  if (named.output.format == Format::log &&
      inner_extension(named.path) != lower_ascii(fs::path(named.path).extension().string()))
    throw UsageError("-{} {}: the name promises a compressed file, but a log is not", named.option, named.path);
  const std::string extension = is_text ? inner_extension(named.path) : fs::path(named.path).extension().string();
  if (!named.output.suffix.empty() || is_listed(extension, named.output.true_extensions) ||
      (!is_listed(extension, kNeverWritten) && !is_listed(extension, other_kind)))
    return;
  throw UsageError("-{} {}: the name promises a {} file, but it would be {}", named.option, named.path, extension,
                   is_text                ? "plain text"
                   : extension == ".onnx" ? "safetensors. nmt-export -format onnx writes a folder of that format"
                                          : "safetensors. End it in .safetensors");
}

}  // namespace

std::string inner_extension(const std::string& path) {
  const fs::path name = lower_ascii(path);
  return is_listed(name.extension().string(), " .gz .xz .bz2 .zst ") ? name.stem().extension() : name.extension();
}

std::vector<NamedPath> paths_of(const OptionTable& table) {
  std::vector<NamedPath> paths;
  for (const Option& option : table.options()) {
    const bool is_read =
        option.is_path && option.outputs.empty() && (option.is_given() || option.fixed != Restart::on_train_from);
    for (const std::string& value : option.texts()) {
      if (is_read) paths.push_back({option.name, value});
      for (const std::string& inner : option.inner_paths ? option.inner_paths() : Texts())
        paths.push_back({option.name, inner});
      for (const Output& output : option.outputs) paths.push_back({option.name, value + output.suffix, true, output});
    }
  }
  return paths;
}

void check_paths(const std::vector<NamedPath>& paths, bool overwrite) {
  for (auto output = paths.rbegin(); output != paths.rend(); ++output) {
    if (!output->is_output || output->path == "-") continue;
    for (const NamedPath& other : paths) {
      if (&other == &*output || (!other.option.empty() && other.option == output->output.may_replace)) continue;
      if (other.is_output && other.path == "-") continue;
      if (!same_file(output->path, other.path == "-" ? "/dev/stdin" : other.path)) continue;
      if (!other.is_output)
        throw UsageError("-{} {} would overwrite the input {}", output->option, output->path, other.path);
      throw UsageError("-{0} {1} would overwrite another output: -{2} and -{0} name the same file", output->option,
                       output->path, other.option);
    }
    check_name(*output);
    check_earlier_file(*output, overwrite);
  }
}

bool same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code unknown;
  if (fs::exists(first, unknown)) return fs::is_regular_file(first, unknown) && fs::equivalent(first, second, unknown);
  const fs::path resolved = fs::weakly_canonical(fs::absolute(first), unknown);
  return !unknown && resolved == fs::weakly_canonical(fs::absolute(second), unknown);
}

void check_writable(std::string_view flag, const std::string& path) {
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) throw Error("{}: {} is a folder", flag, path);
  try {
    if (can_replace(path)) const AtomicFile probe(path);
  } catch (const Error& error) {
    throw Error("{}: {}", flag, error.what());
  }
}

NewFolders::NewFolders(std::string_view flag, const std::string& path) {
  std::error_code failure;
  for (fs::path folder = fs::path(path).parent_path(); folder.has_relative_path() && !fs::exists(folder, failure);
       folder = folder.parent_path()) {
    const std::string name = folder.filename();
    if (name.starts_with('~') || name.starts_with('$'))
      throw UsageError("{} {}: only a shell would expand {}. Write the folder out", flag, path, name);
    made_.push_back(folder);
  }
  if (made_.empty()) return;
  fs::create_directories(made_.front(), failure);
  if (failure) throw Error("{}: cannot make the folder {}: {}", flag, made_.front().string(), failure.message());
}

NewFolders::~NewFolders() {
  for (const fs::path& folder : made_) rmdir(folder.c_str());
}

}  // namespace nmt
