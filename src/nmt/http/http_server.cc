#include "nmt/http/http_server.h"

#include <microhttpd.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

#include "nmt/base/json.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "nmt/http/origin_policy.h"

namespace nmt {
namespace {

// Many clients send their whole body before they read, and would see a broken pipe in the place of the refusal. So a
// body is read and dropped for up to this many bytes past the limit.
constexpr std::size_t kDroppedBytes = std::size_t{16} << 20U;

// One request, from its headers to the end of its response.
struct Exchange {
  HttpRequest request;
  std::size_t body_bytes = 0;
  bool is_handed_over = false;
  std::string allowed_origin;
  std::optional<HttpResponse> response;
};

std::string_view header_of(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

void read_query(MHD_Connection* connection, HttpRequest& request) {
  const auto add = [](void* fields, MHD_ValueKind /*kind*/, const char* key, std::size_t key_size, const char* value,
                      std::size_t value_size) {
    static_cast<HttpRequest*>(fields)->fields.emplace_back(std::string(key, key_size),
                                                           value != nullptr ? std::string(value, value_size) : "");
    return MHD_YES;
  };
  MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add, &request);
}

// The library's own reader refuses a bare = or a line end within a value, which other servers take.
void read_url_encoded(HttpRequest& request) {
  const auto decoded = [](std::string_view encoded) {
    std::string text(encoded);
    std::ranges::replace(text, '+', ' ');
    text.resize(MHD_http_unescape(text.data()));
    return text;
  };
  for (const std::string_view field : split_at(trimmed(request.body), '&')) {
    const std::size_t equals = std::min(field.find('='), field.size());
    request.fields.emplace_back(decoded(field.substr(0, equals)),
                                decoded(field.substr(std::min(equals + 1, field.size()))));
  }
  request.body.clear();
}

// curl calls any body a form unless it is told otherwise, so one that begins as JSON does is left alone.
void read_form(MHD_Connection* connection, HttpRequest& request) {
  constexpr std::size_t kBufferBytes = 4096;
  const std::string_view start = trimmed(request.body);
  if (start.empty() || start.starts_with('{') || start.starts_with('[')) return;
  if (lower_ascii(header_of(connection, "Content-Type")).starts_with(MHD_HTTP_POST_ENCODING_FORM_URLENCODED))
    return read_url_encoded(request);
  const auto add = [](void* target, MHD_ValueKind /*kind*/, const char* key, const char* /*file*/, const char* /*type*/,
                      const char* /*encoding*/, const char* data, std::uint64_t offset, std::size_t size) {
    auto& fields = static_cast<HttpRequest*>(target)->fields;
    if (offset == 0 || fields.empty()) fields.emplace_back(key != nullptr ? key : "", "");
    if (size > 0) fields.back().second.append(data, size);
    return MHD_YES;
  };
  MHD_PostProcessor* form = MHD_create_post_processor(connection, kBufferBytes, add, &request);
  if (form == nullptr) return;
  const bool is_whole = MHD_post_process(form, request.body.data(), request.body.size()) == MHD_YES;
  MHD_destroy_post_processor(form);
  if (is_whole) request.body.clear();
}

MHD_Result send_response(MHD_Connection* connection, HttpResponse& response, const std::string& allowed_origin) {
  MHD_Response* sent =
      MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_PERSISTENT);
  if (sent == nullptr) return MHD_NO;
  MHD_add_response_header(sent, "Content-Type", response.content_type);
  MHD_add_response_header(sent, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(sent, "Vary", "Origin");
  if (!allowed_origin.empty()) {
    MHD_add_response_header(sent, "Access-Control-Allow-Origin", allowed_origin.c_str());
    MHD_add_response_header(sent, "Access-Control-Allow-Headers", "Authorization, Content-Type");
  }
  if (response.status == MHD_HTTP_TOO_MANY_REQUESTS) MHD_add_response_header(sent, "Retry-After", "1");
  const MHD_Result result = MHD_queue_response(connection, response.status, sent);
  MHD_destroy_response(sent);
  return result;
}

int bind_socket(const std::string& host, int port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); code != 0)
    throw Error("cannot listen on {}: {}", host, gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  const int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int yes = 1;
  if (descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) == 0 &&
      bind(descriptor, address->ai_addr, address->ai_addrlen) == 0) {
    return descriptor;
  }
  const int code = errno;
  if (descriptor >= 0) close(descriptor);
  throw SystemError(code, "listen on", fmt::format("{}, port {}", host, port));
}

bool is_on_loopback(int socket) {
  sockaddr_in6 address{};
  socklen_t size = sizeof(address);
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  if (address.sin6_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&address.sin6_addr);
  return ntohl(reinterpret_cast<sockaddr_in*>(&address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

// Each connection takes a file descriptor, and the rest of the program needs some too.
unsigned connection_limit() {
  constexpr rlim_t kOtherFiles = 24;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<rlim_t>(files.rlim_cur, 2 * kOtherFiles, HttpServer::kMaxConnections + kOtherFiles) - kOtherFiles;
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

// A client such as netcat closes its half as soon as it has sent, and still reads. That looks the same as leaving, so a
// request that need not wait is never taken for abandoned.
std::function<bool()> watch_client(int socket) {
  return [socket, patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(100)] {
    pollfd request{socket, POLLRDHUP, 0};
    return std::chrono::steady_clock::now() > patience && poll(&request, 1, 0) > 0;
  };
}

// The library's edge-triggered epoll misses a close that comes with the last data. A shutdown makes it look again.
void wake_closed(const std::list<MHD_Connection*>& connections) {
  std::vector<pollfd> sockets;
  for (MHD_Connection* connection : connections) sockets.push_back({socket_of(connection), POLLRDHUP, 0});
  poll(sockets.data(), sockets.size(), 0);
  for (const pollfd& one : sockets) {
    char unread = 0;
    if (one.revents != 0 && recv(one.fd, &unread, 1, MSG_PEEK | MSG_DONTWAIT) == 0) shutdown(one.fd, SHUT_RDWR);
  }
}

}  // namespace

struct HttpServer::State {
  // The library calls this for a request's headers, for each part of its body, at its end, and when it is resumed.
  static MHD_Result advance(void* self, MHD_Connection* connection, const char* path, const char* method,
                            const char* /*version*/, const char* data, std::size_t* size, void** context) try {
    State& state = *static_cast<State*>(self);
    if (*context == nullptr) {
      auto* exchange = new Exchange{{method, path, std::string(header_of(connection, "Authorization"))}};
      *context = exchange;
      state.begin(connection, *exchange);
      return MHD_YES;
    }
    Exchange& exchange = *static_cast<Exchange*>(*context);
    if (exchange.response) return send_response(connection, *exchange.response, exchange.allowed_origin);
    if (*size > 0) return state.add_to_body(exchange, {data, std::exchange(*size, 0)});
    state.hand_over(connection, exchange);
    return MHD_YES;
  } catch (const std::bad_alloc&) {
    return MHD_NO;
  }

  static void end(void* self, MHD_Connection* connection, void** context, MHD_RequestTerminationCode /*how*/) {
    State& state = *static_cast<State*>(self);
    const std::unique_ptr<Exchange> exchange(static_cast<Exchange*>(std::exchange(*context, nullptr)));
    if (exchange && exchange->is_handed_over) state.unserved.push_back(connection);
    const std::scoped_lock lock(state.mutex);
    if (exchange && exchange->is_handed_over && --state.unanswered == 0) state.all_answered.notify_all();
  }

  // Silent connections must not keep a new client out, so the one that has been silent longest makes room.
  static void count(void* self, MHD_Connection* connection, void** /*context*/, MHD_ConnectionNotificationCode change) {
    State& state = *static_cast<State*>(self);
    state.unserved.remove(connection);
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) return void(--state.connections);
    // A look at every connection for each new one would make a burst of them quadratic.
    if (const auto now = std::chrono::steady_clock::now(); now > state.next_look) {
      wake_closed(state.unserved);
      state.next_look = now + std::chrono::milliseconds(5);
    }
    if (++state.connections >= state.max_connections && !state.unserved.empty()) {
      shutdown(socket_of(state.unserved.front()), SHUT_RDWR);
      state.unserved.pop_front();
    }
    state.unserved.push_back(connection);
  }

  void begin(MHD_Connection* connection, Exchange& exchange) {
    unserved.remove(connection);
    unserved.push_back(connection);
    const std::size_t announced = number_in<std::size_t>(header_of(connection, "Content-Length")).value_or(0);
    exchange.request.is_too_large = announced > max_body_bytes;
    if (!exchange.request.is_too_large) return;
    if (announced > max_body_bytes + kDroppedBytes || !header_of(connection, "Expect").empty())
      hand_over(connection, exchange);
  }

  MHD_Result add_to_body(Exchange& exchange, std::string_view part) const {
    HttpRequest& request = exchange.request;
    exchange.body_bytes += part.size();
    request.is_too_large = request.is_too_large || exchange.body_bytes > max_body_bytes;
    request.is_too_large ? request.body.clear() : void(request.body += part);
    return exchange.body_bytes > max_body_bytes + kDroppedBytes ? MHD_NO : MHD_YES;
  }

  // The library leaves a suspended connection alone, so its exchange lives until the response resumes it.
  void hand_over(MHD_Connection* connection, Exchange& exchange) {
    HttpRequest request = std::move(exchange.request);
    const std::string_view origin = header_of(connection, "Origin");
    const std::string refusal = policy.refusal(header_of(connection, "Host"), origin);
    if (refusal.empty()) {
      exchange.allowed_origin = origin;
      read_query(connection, request);
      read_form(connection, request);
    }
    request.is_abandoned = watch_client(socket_of(connection));
    unserved.remove(connection);
    {
      const std::scoped_lock lock(mutex);
      exchange.is_handed_over = true;
      ++unanswered;
    }
    MHD_suspend_connection(connection);
    const Respond respond = [connection, &exchange](HttpResponse response) {
      exchange.response = std::move(response);
      MHD_resume_connection(connection);
    };
    if (refusal.empty()) return handler(std::move(request), respond);
    respond({MHD_HTTP_FORBIDDEN, dump_json({{"error", refusal + origin_advice}})});
  }

  int socket = -1;
  std::size_t max_body_bytes = 0;
  OriginPolicy policy;
  std::string origin_advice;
  // Only the server's thread uses these. A connection is unserved while it has no whole request, and the oldest is
  // first.
  std::list<MHD_Connection*> unserved;
  std::chrono::steady_clock::time_point next_look;
  unsigned connections = 0;
  unsigned max_connections = connection_limit();
  Handler handler;
  MHD_Daemon* daemon = nullptr;
  std::mutex listening_mutex;
  bool listens = false;
  std::mutex mutex;  // The mutex guards `unanswered` and its signal.
  std::condition_variable all_answered;
  int unanswered = 0;
};

HttpServer::HttpServer(const HttpOptions& options) : state_(std::make_unique<State>()) {
  state_->socket = bind_socket(options.host, options.port);
  state_->max_body_bytes = options.max_body_bytes;
  state_->policy = {options.allowed_origins, options.host, is_on_loopback(state_->socket)};
  state_->origin_advice = options.origin_advice;
}

HttpServer::~HttpServer() {
  constexpr std::chrono::seconds kTimeToRead{5};
  if (state_->daemon != nullptr) {
    stop_listening();
    std::unique_lock lock(state_->mutex);
    state_->all_answered.wait_for(lock, kTimeToRead, [&] { return state_->unanswered == 0; });
    lock.unlock();
    MHD_stop_daemon(state_->daemon);
  }
  close(state_->socket);
}

std::string HttpServer::url() const {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(state_->socket, reinterpret_cast<sockaddr*>(&address), &size);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return fmt::format("http://{}:{}", address.ss_family == AF_INET6 ? fmt::format("[{}]", host.data()) : host.data(),
                     port.data());
}

void HttpServer::start(Handler handler) {
  const std::scoped_lock lock(state_->listening_mutex);
  if (listen(state_->socket, SOMAXCONN) != 0) throw system_error("listen on", url());
  state_->handler = std::move(handler);
  // The library keeps half of a connection's memory for writing. With poll, it would drop a client that has closed its
  // half.
  state_->daemon =
      MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, &State::advance,
                       state_.get(), MHD_OPTION_LISTEN_SOCKET, state_->socket, MHD_OPTION_NOTIFY_COMPLETED, &State::end,
                       state_.get(), MHD_OPTION_NOTIFY_CONNECTION, &State::count, state_.get(),
                       MHD_OPTION_CONNECTION_LIMIT, state_->max_connections, MHD_OPTION_CONNECTION_TIMEOUT,
                       unsigned{kIdleSeconds}, MHD_OPTION_CONNECTION_MEMORY_LIMIT, 2 * kHeadBytes, MHD_OPTION_END);
  if (state_->daemon == nullptr) throw system_error("serve", url());
  state_->listens = true;
}

// The shutdown refuses new clients at once, where they would otherwise wait in the backlog.
void HttpServer::stop_listening() {
  const std::scoped_lock lock(state_->listening_mutex);
  if (!std::exchange(state_->listens, false)) return;
  MHD_quiesce_daemon(state_->daemon);
  shutdown(state_->socket, SHUT_RDWR);
}

}  // namespace nmt
