#include "coreutils/archives/openssl/openssl.h"
#include "coreutils/common/inputs.h"
#include "text/scan.h"

namespace vshvm {
namespace {

constexpr NamedDigest kDigests[] = {{"md5", "MD5", &nettle_md5},
                                    {"sha1", "SHA1", &nettle_sha1},
                                    {"sha224", "SHA2-224", &nettle_sha224},
                                    {"sha256", "SHA2-256", &nettle_sha256},
                                    {"sha384", "SHA2-384", &nettle_sha384},
                                    {"sha512", "SHA2-512", &nettle_sha512},
                                    {"sha512-224", "SHA2-512/224", &nettle_sha512_224},
                                    {"sha512-256", "SHA2-512/256", &nettle_sha512_256},
                                    {"sha3-224", "SHA3-224", &nettle_sha3_224},
                                    {"sha3-256", "SHA3-256", &nettle_sha3_256},
                                    {"sha3-384", "SHA3-384", &nettle_sha3_384},
                                    {"sha3-512", "SHA3-512", &nettle_sha3_512},
                                    {"ripemd160", "RIPEMD-160", &nettle_ripemd160},
                                    {"rmd160", "RIPEMD-160", &nettle_ripemd160},
                                    {"sm3", "SM3", &nettle_sm3}};
constexpr std::string_view kUnknownDigest = "Unknown option or message digest: ";

struct DgstOptions {
  const NamedDigest *digest = nullptr;
  std::optional<String> key;
  std::string_view output = "-";
  bool isBinary = false, hasColons = false, putsNameLast = false, wantsMac = false;
};

String parseMacKey(Process &proc, std::string_view setting) {
  const std::string_view text = setting.substr(setting.find(':') + 1);
  if (setting.starts_with("key:"))
    return String(text);
  String digits(text);
  std::erase(digits, ':');
  std::optional<String> key = fromHex(digits);
  if (!setting.starts_with("hexkey:") || !key)
    failOpenssl(proc, concat("MAC parameter error \"", setting, '"'));
  return std::move(*key);
}

DgstOptions parseDgstOptions(Process &proc, OpensslArguments &arguments) {
  DgstOptions options{findOpensslDigest(arguments.subcommand())};
  std::optional<String> macKey;
  while (arguments.nextOption()) {
    const std::string_view option = arguments.option();
    if (option == "hex" || option == "binary") {
      options.isBinary = option == "binary";
    } else if (option == "c") {
      options.hasColons = true;
    } else if (option == "r") {
      options.putsNameLast = true;
    } else if (option == "out") {
      options.output = arguments.takeValue();
    } else if (option == "hmac") {
      options.key = arguments.takeValue();
    } else if (option == "mac") {
      const std::string_view kind = arguments.takeValue();
      if (!equalsIgnoringAsciiCase(kind, "hmac"))
        arguments.refuse("Unknown MAC: ", kind);
      options.wantsMac = true;
    } else if (option == "macopt") {
      macKey = parseMacKey(proc, arguments.takeValue());
    } else {
      options.digest = findOpensslDigest(option);
      if (!options.digest)
        arguments.refuse(kUnknownDigest, option);
    }
  }
  if (options.wantsMac && (!macKey || !options.digest))
    failOpenssl(proc, macKey ? "Error setting context" : "Error generating key");
  if (options.wantsMac)
    options.key = std::move(macKey);
  return options;
}

// `name` is empty for standard input.
String describeDigest(const DgstOptions &options, std::string_view digest, std::string_view name) {
  const std::string_view shown = name.empty() ? "stdin" : name;
  if (options.putsNameLast) {
    String line = concat(contains(name, '\n') ? "\\" : "", toHex(digest), " *");
    for (const char c : shown)
      line += c == '\n' ? std::string_view("\\n") : std::string_view(&c, 1);
    return line + '\n';
  }
  String line = concat(options.key && !name.empty() ? "HMAC-" : "", options.digest ? options.digest->title : "SHA256",
                       '(', shown, ")= ");
  for (size_t index = 0; index < digest.size(); ++index)
    append(line, options.hasColons && index > 0 ? ":" : "", toHex(digest.substr(index, 1)));
  return line + '\n';
}

} // namespace

const NamedDigest *findOpensslDigest(std::string_view name) {
  for (const NamedDigest &digest : kDigests)
    if (equalsIgnoringAsciiCase(name, digest.name) || equalsIgnoringAsciiCase(name, digest.title))
      return &digest;
  return nullptr;
}

int runOpensslDgst(Process &proc, OpensslArguments &arguments) {
  const DgstOptions options = parseDgstOptions(proc, arguments);
  OpensslOutput output(proc, options.output);
  Hasher hasher(options.digest ? *options.digest->hash : nettle_sha256, options.key);

  int status = 0;
  for (const std::string_view path : orStandardInput(arguments.operands())) {
    proc.work(200);
    Result<Reader> input = proc.openInput(path);
    if (!input) {
      proc.printError(path, ": ", input.error().message(), '\n');
      status = 1;
      continue;
    }
    hasher.update(*input);
    const String digest = hasher.finish();
    if (input->error()) {
      proc.printError("Read error in ", path == "-" ? "stdin" : path, '\n');
      status = 1;
      continue;
    }
    output.write(options.isBinary ? digest : describeDigest(options, digest, path == "-" ? "" : path));
  }
  output.finish();
  return status;
}

} // namespace vshvm
