#include "nmt/serve/routes.h"

#include <array>
#include <optional>

#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/serve/libretranslate.h"
#include "nmt/serve/opennmt_protocol.h"
#include "nmt/serve/page.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// A route that has queued its request has no response yet.
using Answer = std::optional<HttpResponse>;

Answer json_response(const nlohmann::json& value) { return HttpResponse{.body = dump_json(value)}; }

nlohmann::json body_of(const HttpRequest& request) try {
  return trimmed(request.body).empty() ? nlohmann::json::object() : parse_json(request.body, "the request");
} catch (const nlohmann::json::parse_error& error) {
  throw Error("the body is neither a well-formed form nor valid JSON, which fails at byte {}", error.byte);
} catch (const nlohmann::json::out_of_range&) {
  throw Error("a number in the body is too large");
}

// A field that comes twice is a list.
nlohmann::json fields_of(const HttpRequest& request) {
  nlohmann::json fields = nlohmann::json::object();
  for (const auto& [name, value] : request.fields) fields[name].push_back(value);
  for (nlohmann::json& values : fields) {
    if (values.size() == 1) values = nlohmann::json(values[0]);
  }
  return fields;
}

void check_key(const Routes& routes, const HttpRequest& request, const nlohmann::json& parameters) {
  constexpr std::string_view kScheme = "bearer ";
  const nlohmann::json key = parameters.value("api_key", nlohmann::json());
  if (routes.keys.admits(key.is_string() ? key.get<std::string>() : "")) return;
  if (lower_ascii(request.authorization).starts_with(kScheme) &&
      routes.keys.admits(request.authorization.substr(kScheme.size())))
    return;
  throw HttpError(403, "this server needs a valid API key, as api_key or as a bearer token");
}

nlohmann::json admitted_parameters(const Routes& routes, const HttpRequest& request) {
  nlohmann::json parameters = fields_of(request);
  const nlohmann::json body = body_of(request);
  if (!body.is_object()) throw Error("the body must be a JSON object or a form");
  parameters.update(body);
  check_key(routes, request, parameters);
  return parameters;
}

// A term's target is forced into the translation at each of its matches.
std::int64_t forced_characters(const TextRequest& text) {
  if (text.terms.size() == 0) return 0;
  std::int64_t characters = 0;
  for (const TermMatch& match : match_terms(text.text, std::array{&text.terms})) {
    characters += static_cast<std::int64_t>(character_count(match.target));
  }
  return characters;
}

HttpResponse abandoned() { return error_response(499, "the client closed the connection while its request waited"); }

Answer submit(const Routes& routes, TranslationJob job, const HttpRequest& request, const Respond& respond) {
  std::int64_t characters = 0;
  for (std::int64_t number = 0; TextRequest & text : job.texts) {
    characters += static_cast<std::int64_t>(character_count(text.text)) + forced_characters(text);
    text.number = ++number;
  }
  if (characters > routes.options.max_text_chars)
    throw HttpError(413, "the request has {} characters with the targets of its terms, past the limit of {}",
                    with_commas(characters), with_commas(routes.options.max_text_chars));
  prepare_calls(job);
  if (job.route.first == nullptr) return json_response(job.answer(translate_as(job, job.texts)));
  job.respond = respond;
  job.is_abandoned = request.is_abandoned;
  routes.queue.remove_if(drop_if_abandoned);
  const Admission admission = routes.queue.push(std::move(job));
  if (admission == Admission::full)
    throw HttpError(429, "{} requests are waiting already. Try again shortly", routes.options.max_queue);
  if (admission == Admission::closed) throw HttpError(503, "the server is shutting down");
  return std::nullopt;
}

Answer health(const Routes& /*routes*/, const HttpRequest& /*request*/, const Respond& /*respond*/) {
  return json_response({{"status", "ok"}});
}

struct Route {
  std::string_view path;
  bool needs_post;
  Answer (*answer)(const Routes&, const HttpRequest&, const Respond&);
};

constexpr std::array<Route, 12> kRoutes{{
    {"/translate", true,
     [](const Routes& routes, const HttpRequest& request, const Respond& respond) {
       return submit(routes,
                     libretranslate::translate(admitted_parameters(routes, request), routes.models, routes.options),
                     request, respond);
     }},
    {"/translator/translate", true,
     [](const Routes& routes, const HttpRequest& request, const Respond& respond) {
       check_key(routes, request, fields_of(request));
       return submit(routes, opennmt::translate(body_of(request), routes.models, routes.options), request, respond);
     }},
    {"/detect", true,
     [](const Routes& routes, const HttpRequest& request, const Respond&) {
       return json_response(
           libretranslate::detect(admitted_parameters(routes, request), routes.models, routes.options));
     }},
    {"/languages", false,
     [](const Routes& routes, const HttpRequest&, const Respond&) {
       return json_response(libretranslate::languages(routes.models));
     }},
    {"/frontend/settings", false,
     [](const Routes& routes, const HttpRequest&, const Respond&) {
       return json_response(libretranslate::frontend_settings(routes.models, routes.options));
     }},
    {"/spec", false,
     [](const Routes&, const HttpRequest&, const Respond&) { return json_response(libretranslate::spec()); }},
    {"/translate_file", true,
     [](const Routes&, const HttpRequest&, const Respond&) -> Answer {
       throw HttpError(403, "this server translates no files");
     }},
    {"/translator/models", false,
     [](const Routes& routes, const HttpRequest&, const Respond&) {
       return json_response(opennmt::describe(routes.models, routes.options));
     }},
    {"/health", false, health},
    {"/translator/health", false, health},
    {"/metrics", false,
     [](const Routes& routes, const HttpRequest&, const Respond&) -> Answer {
       return HttpResponse{200, routes.metrics.text(routes.queue.size()), "text/plain; version=0.0.4"};
     }},
    {"/", false,
     [](const Routes&, const HttpRequest&, const Respond&) -> Answer {
       return HttpResponse{200, kServerPage, "text/html; charset=utf-8"};
     }},
}};

Answer answer_request(const Routes& routes, const Route* route, const HttpRequest& request,
                      const Respond& respond) try {
  if (request.is_too_large)
    throw HttpError(413, "the body is past the limit of {} bytes", with_commas(routes.options.max_body_bytes));
  if (route == kRoutes.end()) throw HttpError(404, "this server has no such route");
  if (request.method == "OPTIONS") return HttpResponse{204};
  if (request.method != "POST" && (route->needs_post || (request.method != "GET" && request.method != "HEAD")))
    throw HttpError(405, "{} takes {}", route->path, route->needs_post ? "POST" : "GET");
  return route->answer(routes, request, respond);
} catch (const HttpError& error) {
  return error_response(error.status, error.what());
} catch (const Error& error) {
  return error_response(400, error.what());
} catch (const std::exception& error) {
  return error_response(500, error.what());
}

}  // namespace

HttpResponse error_response(int status, std::string_view message) { return {status, dump_json({{"error", message}})}; }

// The log and the metrics name the route, and nothing that a client wrote.
void Routes::handle(HttpRequest request, Respond respond) const {
  const Route* route = std::ranges::find(kRoutes, request.path, &Route::path);
  const std::string name(route != kRoutes.end() ? route->path : "other");
  const Respond finish = [this, name, watch = profiler::Stopwatch(),
                          respond = std::move(respond)](HttpResponse response) {
    metrics.add_request(name, response.status, watch.seconds());
    log.write({response.status == 500 ? LogLevel::warning : LogLevel::debug,
               fmt::format("{}: status {} after {:.1f} ms", name, response.status, 1000 * watch.seconds())});
    respond(std::move(response));
  };
  if (route == kRoutes.end() || !route->needs_post) {
    finish(answer_request(*this, route, request, finish).value_or(HttpResponse{500}));
  } else if (unread.push({std::move(request), finish}) != Admission::accepted) {
    finish(error_response(503, "the server is shutting down"));
  }
}

void Routes::read(const UnreadRequest& unread_request) const {
  const auto& [request, respond] = unread_request;
  if (request.is_abandoned()) return respond(abandoned());
  const Route* route = std::ranges::find(kRoutes, request.path, &Route::path);
  if (Answer answer = answer_request(*this, route, request, respond)) respond(std::move(*answer));
}

bool drop_if_abandoned(const TranslationJob& job) {
  if (!job.is_abandoned()) return false;
  job.respond(abandoned());
  return true;
}

}  // namespace nmt
