#include <array>

#include "kernels/host_memory.h"
#include "nmt/base/json.h"
#include "nmt/base/strings.h"
#include "nmt/base/system.h"
#include "nmt/python/bindings.h"

namespace nmt::python {
namespace {

void raise(nb::handle type, const std::exception& error) { PyErr_SetObject(type.ptr(), to_str(error.what()).ptr()); }

nb::object package_error(const char* name) { return nb::module_::import_("nmt._errors").attr(name); }

// An exception that none of these takes goes on to nanobind's own translations.
void translate_exception(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const SystemError& error) {
  PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code, to_str(error.what())).ptr());
} catch (const UsageError& error) {
  raise(package_error("UsageError"), error);
} catch (const Error& error) {
  raise(package_error("Error"), error);
} catch (const kernels::OutOfMemory& error) {
  raise(PyExc_MemoryError, error);
}

}  // namespace

std::string describe_flags(const OptionTable& table) {
  nlohmann::json flags = nlohmann::json::array();
  for (const Option& option : table.options())
    flags.push_back({{"name", option.name}, {"takes", option.takes}, {"is_list", option.is_list()}});
  return dump_json(flags);
}

NamedFlags named_flags(const Flags& flags) {
  NamedFlags named;
  for (const auto& [name, values] : flags) {
    Texts& texts = named.emplace_back(name, Texts()).second;
    for (const nb::bytes& value : values) texts.push_back(from_bytes(value));
  }
  return named;
}

nb::str to_str(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void PythonSink::write(const LogRecord& record) {
  constexpr std::array kLevels{10, 20, 30, 40};
  const nb::gil_scoped_acquire gil;
  log_(kLevels.at(static_cast<std::size_t>(record.level)), to_str(escape_controls(record.text)));
}

}  // namespace nmt::python

NB_MODULE(_native, module) {  // NOLINT: the macro is nanobind's.
  using namespace nmt::python;
  // A sleeping daemon thread may still hold a translator when the interpreter ends, which is no fault to report.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_exception);
  module.attr("version") = nmt::version();
  bind_training(module);
  bind_translation(module);
  bind_evaluation(module);
  bind_checkpoints(module);
  bind_profiles(module);
}
