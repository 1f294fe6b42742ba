#include "cli/host.h"
#include "cli/server_options.h"
#include "host/text.h"
#include "servers/mcp/transports.h"

namespace vshvm::cli {
namespace {

using namespace servers::mcp;
using Text = std::string_view;

// Hands each line of standard input that is not blank to the channel.
void readLines(Channel &channel, size_t longest) {
  HostInput input("-");
  std::string line;
  bool isTooLong = false;
  const auto endLine = [&] {
    const Text text = withoutByteOrderMark(line);
    if (isTooLong)
      channel.send(errorAnswer(ErrorCode::InvalidRequest,
                               "a message is longer than " + std::to_string(longest) + " bytes; raise --max-request"));
    else if (text.find_first_not_of(" \t\r") != Text::npos)
      channel.receive(text);
    line.clear();
    isTooLong = false;
  };
  std::vector<char> buffer(size_t{64} << 10);
  while (const size_t size = input.read(buffer.data(), buffer.size())) {
    for (Text rest(buffer.data(), size);;) {
      const Text part = rest.substr(0, rest.find('\n'));
      isTooLong = isTooLong || line.size() + part.size() > longest;
      line.append(isTooLong ? "" : part);
      if (part.size() == rest.size())
        break;
      endLine();
      rest.remove_prefix(part.size() + 1);
    }
  }
  input.throwIfFailed();
  endLine();
}

void serveStandardStreams(Protocol &protocol, size_t longest) {
  Channel channel(protocol, [](Text message) { return writeAll(kHostStdout, std::string(message) + '\n'); });
  const std::jthread calls([&](const std::stop_token &stop) {
    const std::stop_callback atEndOfInput(stop, [&] { channel.finish(); });
    channel.serve([] { return false; });
  });
  readLines(channel, longest);
}

} // namespace

int mcp(Arguments arguments) {
  ProtocolOptions options;
  Text transport = "stdio";
  OptionParser parser("[OPTION]...",
                      "Serve the tools bash, read_file, write_file and list_directory by the Model Context\n"
                      "Protocol. Each client has a sandbox of its own.");
  parser.add(0, "transport", "NAME", "stdio (the default), http for streamable HTTP at /mcp, or sse at /sse",
             [&](Text name) {
               if (name != "stdio" && name != "http" && name != "sse")
                 parser.fail("--transport must be stdio, http or sse, not '" + std::string(name) + "'");
               transport = name;
             });
  parser.add(0, "max-output", "N", "keep only the head and the tail of a longer output (30000 characters)",
             &options.tools.maxOutputLength);
  ServerSetup setup(parser);
  servers::HttpOptions &http = setup.http;
  http.address.clear();
  parser.parse(arguments, /*mostOperands=*/0);
  if (transport == "stdio" && !http.address.empty())
    parser.fail("--addr needs --transport http or --transport sse");

  std::optional<StopSignals> signals;
  if (transport != "stdio")
    signals.emplace();
  if (transport == "stdio") {
    setup.sandboxes.files.reads("-", "standard input");
    setup.sandboxes.files.writesStandardOutput();
  }
  setup.finish();
  options.mounts = setup.sandboxes.options.mounts;
  options.onHint = [](const std::string &hint) { warn("note: " + hint); };
  servers::SessionStore store(std::move(setup.stored));
  Protocol protocol(store, std::move(options));
  if (!signals) {
    serveStandardStreams(protocol, http.maxRequestBytes);
    return 0;
  }

  if (http.address.empty())
    http.address = servers::HttpOptions().address;
  EventTransport events(protocol);
  servers::HttpServer server(http, [&](servers::Exchange &exchange) {
    if (transport == "sse")
      events.serve(exchange);
    else
      serveStreamable(protocol, exchange);
  });
  warn("listening on http://" + server.listener.address() +
       std::string(transport == "sse" ? kEventsPath : kStreamablePath));
  signals->wait();
  signals->drain({&server.listener}, setup.sandboxes.options.limits.time, [&] { store.closeAll(); });
  store.awaitJobs();
  return 0;
}

} // namespace vshvm::cli
