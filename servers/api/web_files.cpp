// The files that cmake/web_files.cmake builds into the program.
#include "servers/api/api.h"

extern "C" const char vshvmWeb_page[], vshvmWeb_script[], vshvmWeb_screen[], vshvmWeb_heldKeys[], vshvmWeb_touch[],
    vshvmWeb_openApi[], vshvmWeb_xterm[], vshvmWeb_xtermStyle[], vshvmWeb_xtermLicence[], vshvmWeb_fit[],
    vshvmWeb_unicode[];

namespace vshvm::servers {
namespace {

struct WebFile {
  std::string_view path, type;
  const char *text;
};

constexpr std::string_view kScriptType = "text/javascript; charset=utf-8";
constexpr WebFile kFiles[] = {
    {"/", "text/html; charset=utf-8", vshvmWeb_page},
    {"/openapi.json", kJsonType, vshvmWeb_openApi},
    {"/assets/terminal.js", kScriptType, vshvmWeb_script},
    {"/assets/screen.js", kScriptType, vshvmWeb_screen},
    {"/assets/held-keys.js", kScriptType, vshvmWeb_heldKeys},
    {"/assets/touch.js", kScriptType, vshvmWeb_touch},
    {"/assets/xterm.js", kScriptType, vshvmWeb_xterm},
    {"/assets/xterm.css", "text/css; charset=utf-8", vshvmWeb_xtermStyle},
    {"/assets/xterm-licence.txt", "text/plain; charset=utf-8", vshvmWeb_xtermLicence},
    {"/assets/addon-fit.js", kScriptType, vshvmWeb_fit},
    {"/assets/addon-unicode11.js", kScriptType, vshvmWeb_unicode},
};

// No other site may frame the terminal, and have someone type into it unawares.
constexpr const char *kPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
                                "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

} // namespace

void serveWebFile(Exchange &exchange) {
  for (const WebFile &file : kFiles) {
    if (file.path != exchange.request.path)
      continue;
    if (exchange.request.method != "GET")
      throw Refusal(405, exchange.request.path + " takes GET", {{"Allow", "GET"}});
    if (file.path == "/" && !(*vshvmWeb_xterm && *vshvmWeb_fit && *vshvmWeb_unicode))
      throw Refusal(501, "this vshvm has no web terminal, because npm could not fetch xterm.js when it was built");
    exchange.replyHeaders = {{"Content-Security-Policy", kPolicy}, {"Referrer-Policy", "no-referrer"}};
    return exchange.reply(200, file.type, file.text);
  }
}

std::vector<std::string> webFilePaths() {
  std::vector<std::string> paths;
  for (const WebFile &file : kFiles)
    paths.emplace_back(file.path);
  return paths;
}

} // namespace vshvm::servers
