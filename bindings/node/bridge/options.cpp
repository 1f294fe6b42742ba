#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {

Function NodeReader::functionIn(const Given &value) const {
  const auto &given = static_cast<const Value &>(value);
  if (given.tag != Tag::Function)
    reject(value, "a function");
  return given.function();
}

void NodeReader::read(CommandHook &hook, const Given &value) {
  hook = [&bridge = bridge_, function = functionIn(value)](std::span<const std::string_view> words) {
    const std::string reply = bridge.call(function, std::vector(words.begin(), words.end()));
    const Value returned = MessageReader(reply).next();
    std::optional<std::string> reason;
    if (!returned.isAbsent()) // Above all, a promise or `false` must not let the command run.
      OptionReader(options::kNode, "what beforeCommand returns").read(reason, returned);
    return reason;
  };
}

void NodeReader::read(NetworkPolicy &network, const Given &value) {
  // A prefix may come with the headers to add: { url, transform: [{ headers }] }.
  const auto readPrefix = [&](const Given &item) {
    std::string &url = network.urlPrefixes.emplace_back();
    if (item.asText())
      return read(url, item);
    std::vector<Variables> transforms;
    const auto readTransform = [&](const Given &transform) {
      readOwnOptions(transform, {{"headers", into(transforms.emplace_back())}});
    };
    readOwnOptions(item,
                   {{"url", into(url)}, {"transform", [&](const Given &list) { readItems(list, readTransform); }}});
    require(!url.empty(), "url");
    for (const Variables &headers : transforms)
      for (const auto &[name, text] : headers)
        network.credentials.push_back({url, name, text});
  };
  bool isEnabled = true;
  readOptions(network, value, {{"enabled", into(isEnabled)}, {"allowedUrlPrefixes", [&](const Given &list) {
                                                                readItems(list, readPrefix);
                                                              }}});
  if (isEnabled)
    usesNetwork = true;
  else
    network = {};
}

void NodeReader::readExecutionLimits(Limits &limits, const Given &value) {
  const auto limit = [&](const char *name, double scale = 1) {
    return [=, this, &limits](const Given &given) {
      const auto &amount = static_cast<const Value &>(given);
      if (amount.tag != Tag::Number || !(amount.number() >= 0))
        reject(given, "a number that is not negative");
      limits.set(name, formatAmount(amount.number() * scale));
    };
  };
  readOwnOptions(value, {{"maxCommandCount", limit("commands")},
                         {"maxExecutionTimeSecs", limit("time")},
                         {"maxExecutionTimeMs", limit("time", 1e-3)},
                         {"maxLoopIterations", limit("loop_iterations")},
                         {"maxOutputSize", limit("output")},
                         {"maxCallDepth", limit("depth")},
                         {"maxStringLength", limit("string_length")},
                         {"maxGlobResults", limit("glob_results")},
                         {"maxSubstitutionDepth", limit("substitution_depth")},
                         {"maxHeredocSize", limit("heredoc_size")},
                         {"maxBraceExpansion", limit("brace_results")}});
}

} // namespace vshvm::js
