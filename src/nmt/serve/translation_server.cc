#include "nmt/serve/translation_server.h"

#include <algorithm>
#include <chrono>

#include <thread>
#include "nmt/base/json.h"
#include "nmt/base/numbers.h"

namespace nmt {
namespace {

// This much text is a few hundred sentences, which fill every lane and keep the next batch waiting only briefly.
constexpr std::size_t kBatchBytes = 20'000;

HttpResponse response_to(const TranslationJob& job, std::span<const TextTranslation> translations) {
  for (const TextTranslation& translation : translations) {
    const auto cut = std::ranges::find(translation.notices, NoticeKind::cut, &Notice::kind);
    if (cut != translation.notices.end()) return error_response(413, cut->text);
  }
  return {.body = dump_json(job.answer(translations))};
}

}  // namespace

TranslationServer::TranslationServer(ServeOptions options, LogSink& sink)
    : options_(std::move(options)),
      sink_(sink),
      keys_(options_.api_key_file),
      queue_(options_.max_queue, kBatchBytes),
      http_({options_.host, options_.port, static_cast<std::size_t>(options_.max_body_bytes), options_.allowed_origins,
             ". See -allow_origin"}) {
  for (std::size_t index = 0; index < options_.load.models.size(); ++index)
    load_served_model(options_, index, models_, log_);
  for (const ServedModel& model : models_)
    log_.info("{} translates {} to {}", model.file(), model.source_language(), model.target_language());
  const auto per_connection = static_cast<double>(2 * HttpServer::kHeadBytes + options_.max_body_bytes);
  log_.info("Memory: the requests' bodies take up to {} more, if all {} connections send the largest",
            with_prefix(HttpServer::kMaxConnections * per_connection, "B"), with_commas(HttpServer::kMaxConnections));
}

void TranslationServer::run() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kLongestWait{10};
  const std::jthread reader([&](const std::stop_token& ending) {
    const std::stop_callback wake(ending, [&] { unread_.close(); });
    for (std::vector<UnreadRequest> next; !(next = unread_.take()).empty();) routes_.read(next[0]);
  });
  http_.start(std::bind_front(&Routes::handle, &routes_));
  log_.info("Listening on {}", http_.url());

  // A client that has just had its answer often sends again, and is worth a tenth of a batch's time.
  std::size_t expected = 0;
  Clock::time_point deadline;
  for (std::vector<TranslationJob> jobs; !(jobs = queue_.take(expected, deadline)).empty();) {
    std::erase_if(jobs, drop_if_abandoned);
    if (jobs.empty()) continue;
    const Clock::time_point start = Clock::now();
    std::vector<HttpResponse> responses = translate(jobs);
    expected = queue_.size() + jobs.size();
    for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].respond(std::move(responses[i]));
    deadline = Clock::now() + std::min<Clock::duration>((Clock::now() - start) / 10, kLongestWait);
  }
  log_.info("The server stops, and has answered every request that it accepted");
}

void TranslationServer::stop() {
  queue_.close();
  http_.stop_listening();
  log_.info("The server takes no more requests, and finishes those that it has");
}

// A failure is tried again job by job, so that it costs only the request that caused it.
std::vector<HttpResponse> TranslationServer::translate(std::span<TranslationJob> jobs) try {
  std::vector<TextRequest> texts;
  for (const TranslationJob& job : jobs) texts.insert(texts.end(), job.texts.begin(), job.texts.end());
  const std::vector<TextTranslation> translations = translate_as(jobs[0], std::move(texts));

  std::vector<HttpResponse> responses;
  std::span<const TextTranslation> rest = translations;
  for (const TranslationJob& job : jobs) {
    responses.push_back(response_to(job, rest.first(job.texts.size())));
    rest = rest.subspan(job.texts.size());
  }
  std::size_t tokens = 0;
  for (const TextTranslation& translation : translations) tokens += translation.source.ids.size();
  metrics_.add_batch(jobs.size(), tokens);
  return responses;
} catch (const std::exception& error) {
  if (jobs.size() == 1) return {error_response(500, error.what())};
  std::vector<HttpResponse> responses;
  for (TranslationJob& job : jobs) responses.push_back(translate({&job, 1})[0]);
  return responses;
}

}  // namespace nmt
