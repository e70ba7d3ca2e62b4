#include "nmt/profile/recorder.h"

#include <cmath>
#include <filesystem>

#include "kernels/device_limits.h"
#include "nmt/base/json.h"
#include "nmt/base/memory_limit.h"
#include "nmt/base/numbers.h"
#include "nmt/base/option_table.h"
#include "nmt/base/system.h"
#include "nmt/io/file.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/model/model.h"
#include "nmt/profile/rank_spread.h"
#include "profiler/table.h"

namespace nmt {

namespace {

constexpr std::size_t kMaxRecordBytes = std::size_t{8} << 20U;
constexpr std::size_t kMaxPoints = 2000;

// Drops every other item of the older half, but never the first.
template <typename T>
void thin_older_half(std::vector<T>& items) {
  std::vector<T> all = std::exchange(items, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i % 2 == 0 || i >= all.size() / 2) items.push_back(std::move(all[i]));
  }
}

double train_seconds(const profiler::Node& tree) {
  const profiler::Node* train = tree.find("train");
  return train != nullptr ? train->seconds : 0;
}

// The epochs also cover the time after the last validation, but a long record has lost some of them.
double train_seconds(const Record& record) {
  double seconds = 0;
  for (const EpochProfile& epoch : record.epochs) seconds += train_seconds(epoch.tree);
  return record.validations.empty() ? seconds : std::max(seconds, record.validations.back().train_seconds);
}

// Adds the part of an epoch that came before a resume. After a crash, the two may overlap.
void join(const EpochProfile& earlier, EpochProfile& epoch) {
  constexpr double kRounding = 1e-9;
  if (earlier.share + epoch.share > 1 + kRounding) return;
  if (earlier.perplexity && epoch.perplexity) {
    const double weight =
        static_cast<double>(earlier.tokens.target) / static_cast<double>(earlier.tokens.target + epoch.tokens.target);
    epoch.perplexity = std::pow(*earlier.perplexity, weight) * std::pow(*epoch.perplexity, 1 - weight);
  }
  add_scaled(earlier.tree, 1, 1, epoch.tree);
  epoch.batches += earlier.batches;
  epoch.sentences += earlier.sentences;
  epoch.tokens += earlier.tokens;
  epoch.cpu_seconds += earlier.cpu_seconds;
  epoch.run_queue_seconds += earlier.run_queue_seconds;
  epoch.batch_spread = std::max(epoch.batch_spread, earlier.batch_spread);
  epoch.noise = std::max(epoch.noise, earlier.noise);
  epoch.share = earlier.share + epoch.share > 1 - kRounding ? 1 : earlier.share + epoch.share;
}

}  // namespace

void declare(OptionTable& table, ProfilerOptions& options) {
  using enum Restart;
  table.section("Profiler", on_continue);
  table.add("profiler", options.logs, "Log where the time went. -profiler_output and -profiler_trace imply it.");
  table.add("profiler_depth", options.depth, {0}, "Levels of the tree to log. 0 logs all.");
  table.add_path("profiler_output", options.output, "Keep a JSON record of the run here, for nmt-profile.").writes();
  table.add_path("profiler_trace", options.trace, "Write a timeline of a few batches here, for Perfetto.")
      .writes()
      .inherit(never);
  table.add("profiler_trace_skip", options.trace_skip, {0}, "Batches before the timeline starts.");
  table.add("profiler_trace_steps", options.trace_steps, {1}, "Batches in the timeline.");
}

void check_writable(const ProfilerOptions& options) {
  if (!options.output.empty()) check_writable("-profiler_output", options.output);
  if (!options.trace.empty()) check_writable("-profiler_trace", options.trace);
}

Hardware measure_hardware(kernels::Backend& backend, double working_set_bytes) {
  const kernels::DeviceFacts facts = backend.facts();
  if (facts.gpu.empty()) working_set_bytes = std::min(working_set_bytes, free_memory().bytes / 2);
  return {.processor = processor_name(),
          .gpu = facts.gpu,
          .precision = facts.precision,
          .threads = facts.threads,
          .memory_bytes = installed_memory_bytes(),
          .peak_flops = backend.measure_peak(),
          .bytes_per_second = kernels::measure_bandwidth(backend, working_set_bytes),
          .step_seconds = kernels::measure_step_seconds(backend)};
}

Recorder::Recorder(ProfilerOptions options, std::string program, nlohmann::json run_options, kernels::Backend& backend,
                   double working_set_bytes, Log& log)
    : options_(std::move(options)), backend_(backend), log_(log) {
  if (!options_.enabled() && !options_.monitored) return;
  record_ = {.program = std::move(program),
             .version = version(),
             .hardware = measure_hardware(backend, working_set_bytes),
             .libraries = backend.facts().libraries,
             .options = std::move(run_options)};
  record_.libraries["compiler"] = __VERSION__;
  profiler_ = std::make_unique<profiler::Profiler>();
  backend_.set_profiler(profiler_.get());
  (void)backend_.take_overheads();  // The measurements are no part of the run.
  (void)take();
}

Recorder::~Recorder() { backend_.set_profiler(nullptr); }

void Recorder::describe(const Model& model, int processes, MemoryTree memory) {
  record_.memory = std::move(memory);
  record_.hardware.processes = processes;
  record_.model = {{"parameters", model.parameters().all.count()},
                   {"source_words", model.vocabularies().source.size()},
                   {"target_words", model.vocabularies().target.size()}};
  if (!model.vocabularies().has_features()) return;
  record_.model["source_features"] = model.vocabularies().feature_count(0);
  record_.model["target_features"] = model.vocabularies().feature_count(1);
}

void Recorder::describe_cluster(int hosts, std::optional<Link> link, const ExchangeSizes& exchange) {
  record_.hosts = hosts;
  record_.hardware.link = link;
  record_.exchange = exchange;
}

void Recorder::keep_history(std::int64_t step, int epoch) {
  options_.overwrites = true;
  std::error_code unknown;
  if (!std::filesystem::is_regular_file(options_.output, unknown)) return;
  try {
    const std::string text = read_profile_text(File::open(options_.output));
    Record earlier = parse_record(text, options_.output);
    std::erase_if(earlier.epochs, [&](const EpochProfile& old) { return old.epoch > epoch; });
    std::erase_if(earlier.curve, [&](const CurvePoint& old) { return old.step > step; });
    std::erase_if(earlier.validations, [&](const QualityPoint& old) { return old.step > step; });
    earlier_train_seconds_ = train_seconds(earlier);
    record_.validations = std::move(earlier.validations);
    record_.epochs = std::move(earlier.epochs);
    record_.curve = std::move(earlier.curve);
    if (text.size() > kMaxRecordBytes)
      log_.warning("{} will lose some of its epochs. The whole is kept as {}", options_.output,
                   keep_copy(options_.output));
  } catch (const Error& error) {
    log_.warning("{}. It is kept as {}, and the record starts afresh", error.what(), keep_copy(options_.output));
  }
}

void Recorder::begin_step(std::int64_t step, const BatchShape& shape) {
  constexpr std::size_t kMaxTraceEvents = 1'000'000;
  if (options_.trace.empty()) return;
  if (steps_ == options_.trace_skip) {
    const profiler::Scope scope(profiler_.get(), "tracing");
    profiler_->trace().start(kMaxTraceEvents);
    tracing_ = true;
  }
  if (steps_++ - options_.trace_skip == options_.trace_steps) {
    const profiler::Scope scope(profiler_.get(), "tracing");
    write_trace();
  }
  if (!tracing_) return;
  profiler::Trace::Labels labels{{"step", step},
                                 {"sentences", shape.sentences},
                                 {"source_tokens", shape.tokens.source},
                                 {"source_steps", shape.source_steps}};
  if (shape.target_steps > 0)
    labels.insert(labels.end(), {{"target_tokens", shape.tokens.target}, {"target_steps", shape.target_steps}});
  profiler_->trace().label(std::move(labels));
}

// A long run's curve is thinned, so the record stays small.
void Recorder::add(const CurvePoint& point) {
  if (!profiler_ || !std::isfinite(point.perplexity) || points_++ % point_stride_ != 0) return;
  record_.curve.push_back(point);
  if (record_.curve.size() < kMaxPoints) return;
  std::erase_if(record_.curve, [index = 0](const CurvePoint& /*point*/) mutable { return index++ % 2 == 1; });
  point_stride_ *= 2;
}

void Recorder::add(QualityPoint point) {
  if (options_.output.empty()) return;
  point.train_seconds = earlier_train_seconds_ + train_seconds(running_total());
  record_.validations.push_back(point);
  if (record_.validations.size() > kMaxPoints) thin_older_half(record_.validations);
}

EpochProfile Recorder::take() {
  if (!profiler_) return {};
  EpochProfile taken{.tree = profiler_->tree(), .cpu_seconds = cpu_seconds() - cpu_seconds_};
  // A thread that ends takes its count with it.
  const double queued_before = std::exchange(run_queue_seconds_, run_queue_seconds());
  taken.run_queue_seconds = std::max(0.0, run_queue_seconds_ - queued_before);
  std::exchange(batch_times_, {}).describe(taken);
  profiler_->reset();
  add_scaled(taken.tree, 1, 1, taken_);
  cpu_seconds_ += taken.cpu_seconds;
  return taken;
}

profiler::Node Recorder::running_total() const {
  profiler::Node current = profiler_->tree();
  for (profiler::Node& top : current.children) {
    double inside = 0;
    for (const profiler::Node& child : top.children) inside += child.seconds;
    top.seconds = std::max(top.seconds, inside);
  }
  add_scaled(taken_, 1, 1, current);
  return current;
}

// A virtual machine's neighbours can halve the rate for longer than one measurement lasts. A GPU has no such
// neighbours, and by now perhaps no memory to measure in.
void Recorder::confirm_peak() {
  constexpr double kSecondsBetween = 60;
  if (!record_.hardware.gpu.empty() || (since_peak_ && since_peak_->seconds() < kSecondsBetween)) return;
  since_peak_.emplace();
  const double before = cpu_seconds();
  backend_.set_profiler(nullptr);
  record_.hardware.peak_flops = std::max(record_.hardware.peak_flops, backend_.measure_peak());
  backend_.set_profiler(profiler_.get());
  (void)backend_.take_overheads();
  cpu_seconds_ += cpu_seconds() - before;
}

void Recorder::report(const EpochProfile& epoch) {
  const std::vector<std::string> overheads = backend_.take_overheads();
  confirm_peak();
  const double peak = record_.hardware.peak_flops;
  log_.info("{}", summary(record_, epoch));
  for (const std::string& line : format_table(epoch.tree, {peak, options_.depth})) log_.info("  {}", line);
  for (const std::string& line : profiler::align_columns(rank_rows(epoch))) log_.info("  {}", line);
  for (const std::string& line : overheads) log_.info("{}", line);
  if (!options_.output.empty()) keep(epoch);
}

void Recorder::keep(EpochProfile epoch) {
  if (!record_.epochs.empty() && record_.epochs.back().epoch == epoch.epoch) {
    join(record_.epochs.back(), epoch);
    record_.epochs.pop_back();
  }
  record_.epochs.push_back(std::move(epoch));
  record_.peak_memory_bytes = peak_resident_bytes();
  record_is_stale_ = true;
  // Each write is of the whole record, so very short epochs share one. That keeps the writes to a twentieth of the
  // time.
  if (since_record_.seconds() >= 20 * record_write_seconds_) write_record();
}

// A record may be the only trace of hours on a machine that was rented.
void Recorder::keep_earlier_record() try {
  if (std::exchange(options_.overwrites, true) || !can_read_twice(options_.output)) return;
  if (std::filesystem::file_size(options_.output) > 0)
    log_.info("The earlier {} is kept as {}", options_.output, keep_copy(options_.output));
} catch (const std::filesystem::filesystem_error& error) {
  log_.warning("The earlier {} could not be kept: {}", options_.output, error.code().message());
}

void Recorder::write_record() {
  if (!std::exchange(record_is_stale_, false)) return;
  keep_earlier_record();
  const profiler::Stopwatch watch;
  std::string text = dump_json(to_json(record_), 1);
  while (text.size() > kMaxRecordBytes && record_.epochs.size() >= 4) {
    thin_older_half(record_.epochs);
    text = dump_json(to_json(record_), 1);
  }
  write(options_.output, text + '\n');
  record_write_seconds_ = watch.seconds();
  since_record_ = {};
}

void Recorder::require_written() const {
  if (!failure_.empty()) throw Error("{}", failure_);
}

void Recorder::finish() {
  write_record();
  if (tracing_) {
    write_trace();
  } else if (!options_.trace.empty() && steps_ <= options_.trace_skip) {
    log_.warning("No trace was written: the run had {} batches, and -profiler_trace_skip is {}", steps_,
                 options_.trace_skip);
  }
}

void Recorder::write_trace() {
  profiler::Trace& trace = profiler_->trace();
  trace.stop();
  tracing_ = false;
  (void)profiler_->tree();  // This waits for the device's times.
  write(options_.trace, trace.to_json(kind_of_device(record_.hardware.gpu)));
  log_.info("Traced {} scopes into {}, and dropped {}", with_commas(trace.kept()), options_.trace,
            with_commas(trace.dropped()));
}

// A profile that cannot be written is no reason to lose a run.
void Recorder::write(const std::string& path, const std::string& contents) try {
  write_file(path, contents);
} catch (const Error& error) {
  if (failure_ != error.what()) log_.warning("{}", error.what());
  failure_ = error.what();
}

}  // namespace nmt
