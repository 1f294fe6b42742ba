#include "plugins/curl/commands.h"

#include <curl/curl.h>

const char *vshvm_plugin_init(vshvm_plugin *plugin) {
  using namespace vshvm;
  if (const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT))
    return curl_easy_strerror(code);
  const char *problem = plugin::addCommand(plugin, network::kCurl);
  return problem ? problem : plugin::addCommand(plugin, network::kWget);
}
