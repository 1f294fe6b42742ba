// libgit2's transport for http and https. Each request is a run of the sandbox's `curl`, under its network policy.
#include "plugins/git/http.h"

#include <git2/sys/transport.h>

#include <list>

namespace vshvm::git {
namespace {

struct Stream : git_smart_subtransport_stream {
  std::string url, request;
  bool posts = false;
  std::optional<std::string> reply;
  size_t used = 0;
};

struct Transport : git_smart_subtransport {
  Git *git;
  std::string base; // Where the first request was led.
  std::list<Stream> streams;
};

constinit thread_local Transport *current = nullptr;

bool exchange(Stream &stream) {
  constexpr std::string_view kListing = "/info/refs?service=git-upload-pack";
  const std::string url = stream.posts ? current->base + "/git-upload-pack" : stream.url + std::string(kListing);
  Words curl = {"/usr/bin/curl", "-fsSL", "-A", "git/2.39 (vshvm)", "-w", "\n%{url_effective}"};
  if (stream.posts)
    curl.insert(curl.end(), {"-H", "Content-Type: application/x-git-upload-pack-request", "--data-binary", "@-"});
  curl.insert(curl.end(), {"--", url});
  Captured result = current->git->run(curl, stream.request);
  if (result.status != 0) {
    const std::string why =
        result.status == 127 ? "the sandbox has no network access" : result.err.substr(0, result.err.find('\n'));
    git_error_set_str(GIT_ERROR_NET, ("unable to access '" + stream.url + "': " + why).c_str());
    return false;
  }
  const size_t end = std::min(result.out.rfind('\n'), result.out.size());
  if (const std::string_view reached = std::string_view(result.out).substr(end); !stream.posts)
    current->base = reached.ends_with(kListing) ? reached.substr(1, reached.size() - 1 - kListing.size()) : stream.url;
  result.out.resize(end);
  stream.reply = std::move(result.out);
  return true;
}

int readReply(git_smart_subtransport_stream *base, char *buffer, size_t capacity, size_t *size) {
  Stream &stream = *static_cast<Stream *>(base);
  if (!stream.reply && !exchange(stream))
    return GIT_ERROR;
  stream.used += *size = stream.reply->copy(buffer, capacity, stream.used);
  return 0;
}

int openStream(git_smart_subtransport_stream **made, git_smart_subtransport *transport, const char *url,
               git_smart_service_t service) {
  const auto write = [](git_smart_subtransport_stream *stream, const char *bytes, size_t size) {
    return static_cast<Stream *>(stream)->request.append(bytes, size), 0;
  };
  Stream &stream =
      current->streams.emplace_back(Stream{{transport, readReply, write, [](git_smart_subtransport_stream *) {}}, url});
  stream.url.resize(stream.url.find_last_not_of('/') + 1);
  stream.posts = service == GIT_SERVICE_UPLOADPACK;
  *made = &stream;
  return 0;
}

} // namespace

int withHttp(Git &git, const std::function<int()> &action) {
  Transport transport{{openStream, [](git_smart_subtransport *) { return 0; }, [](git_smart_subtransport *) {}}, &git};
  current = &transport;
  const struct Ending {
    ~Ending() { current = nullptr; }
  } ending;
  return action();
}

// The linker puts this in place of libgit2's own.
extern "C" int __wrap_git_smart_subtransport_http(git_smart_subtransport **made) {
  return (*made = current) ? 0 : GIT_ERROR;
}

} // namespace vshvm::git
