// openssl enc and openssl base64.
#include "coreutils/archives/openssl/cipher.h"
#include "coreutils/archives/openssl/openssl.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/one_line.h"
#include "text/base64.h"
#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

constexpr std::string_view kSaltMark = "Salted__";
constexpr size_t kSaltSize = 8;
constexpr int64_t kUsualIterations = 10000;

struct EncOptions {
  std::optional<CipherKind> cipher;
  const nettle_hash *hash = &nettle_sha256;
  std::string_view input = "-", output = "-";
  std::optional<String> password;
  std::optional<std::string_view> passwordSource, key, iv, salt;
  int64_t iterations = 0; // Of PBKDF2, if that is used.
  bool decrypts = false, usesBase64 = false, breaksLines = true, salts = true, pads = true;
  bool showsKey = false, onlyShowsKey = false;
};

bool applyFlag(EncOptions &options, std::string_view option) {
  if (option == "e" || option == "d")
    options.decrypts = option == "d";
  else if (option == "a" || option == "base64")
    options.usesBase64 = true;
  else if (option == "A")
    options.breaksLines = false;
  else if (option == "salt" || option == "nosalt")
    options.salts = option == "salt";
  else if (option == "nopad")
    options.pads = false;
  else if (option == "p")
    options.showsKey = true;
  else if (option == "P")
    options.onlyShowsKey = true;
  else if (option == "pbkdf2")
    options.iterations = options.iterations ? options.iterations : kUsualIterations;
  else if (option == "none")
    options.cipher.reset();
  else
    return false;
  return true;
}

bool applyValue(Process &proc, EncOptions &options, OpensslArguments &arguments) {
  const std::string_view option = arguments.option();
  if (option == "in") {
    options.input = arguments.takeValue();
  } else if (option == "out") {
    options.output = arguments.takeValue();
  } else if (option == "k") {
    options.password = arguments.takeValue();
  } else if (option == "kfile") {
    Reader file = openOpensslInput(proc, arguments.takeValue());
    String line = readOneLine(file).value_or("");
    line.erase(line.find_last_not_of('\r') + 1);
    if (line.empty())
      arguments.fail("zero length password");
    options.password = std::move(line);
  } else if (option == "pass") {
    options.passwordSource = arguments.takeValue();
  } else if (option == "K") {
    options.key = arguments.takeValue();
  } else if (option == "iv") {
    options.iv = arguments.takeValue();
  } else if (option == "S") {
    options.salt = arguments.takeValue();
  } else if (option == "iter") {
    const std::string_view count = arguments.takeValue();
    options.iterations = arguments.parseNumber(count);
    if (options.iterations <= 0)
      arguments.fail(concat("Non-positive number \"", count, "\" for option -iter"));
  } else if (option == "md") {
    const std::string_view name = arguments.takeValue();
    const NamedDigest *digest = findOpensslDigest(name);
    if (!digest)
      arguments.refuse("Unknown option or message digest: ", name);
    options.hash = digest->hash;
  } else {
    return false;
  }
  return true;
}

EncOptions parseEncOptions(Process &proc, OpensslArguments &arguments) {
  EncOptions options{CipherKind::find(arguments.subcommand())};
  options.usesBase64 = arguments.subcommand() == "base64";
  while (arguments.nextOption()) {
    const std::string_view option = arguments.option();
    if (applyFlag(options, option) || applyValue(proc, options, arguments))
      continue;
    if (option.starts_with("aes-") && (option.ends_with("-gcm") || option.ends_with("-ccm")))
      arguments.fail("AEAD ciphers not supported");
    options.cipher = CipherKind::find(option);
    if (!options.cipher)
      arguments.refuse("Unknown cipher: ", option);
  }
  if (!arguments.operands().empty())
    arguments.fail();
  return options;
}

String fetchPassword(Process &proc, std::string_view source) {
  const auto fail = [&](std::string_view reason) { failOpenssl(proc, concat(reason, "\nError getting password")); };
  const size_t colon = source.find(':');
  const std::string_view kind = source.substr(0, colon), rest = source.substr(colon + 1);
  if (source != "stdin" && colon > 4)
    fail("Invalid password argument, missing ':' within the first 5 chars");
  if (kind == "pass")
    return String(rest);
  if (kind == "env") {
    const std::optional<std::string_view> value = proc.getenv(rest);
    if (!value)
      fail(concat("No environment variable ", rest));
    return String(value.value_or(""));
  }
  if (kind != "stdin" && kind != "file" && kind != "fd")
    fail(concat("Invalid password argument, starting with \"", kind, ":\""));
  Result<Reader> input =
      kind == "stdin" ? proc.openInput("-") : proc.openReader(concat(kind == "fd" ? "/dev/fd/" : "", rest));
  if (!input)
    fail(concat(kind == "fd" ? "Can't access file descriptor " : "Can't open file ", rest));
  const std::optional<String> line = readOneLine(*input);
  if (!line)
    fail("Error reading password from BIO");
  return line.value_or("");
}

String askForPassword(Process &proc, const EncOptions &options, CipherKind cipher) {
  Result<Reader> input = proc.openReader("/dev/tty");
  if (!input)
    input = proc.openInput("-");
  proc.terminalMode = TerminalMode{.echoes = false};
  const std::string_view modes[] = {"CBC", "CTR", "ECB"};
  const String prompt = concat("enter AES-", 8 * cipher.keySize(), '-', modes[static_cast<int>(cipher.mode)],
                               options.decrypts ? " de" : " en", "cryption password:");
  const auto ask = [&](std::string_view prefix) {
    proc.printError(prefix, prompt);
    String line = input ? readOneLine(*input).value_or("") : String();
    proc.printError('\n');
    return line;
  };
  String password = ask("");
  if (password.empty())
    failOpenssl(proc, "bad password read");
  if (!options.decrypts && ask("Verifying - ") != password)
    failOpenssl(proc, "Verify failure\nbad password read");
  proc.terminalMode.reset();
  return password;
}

String parseHexValue(Process &proc, std::string_view text, size_t size, std::string_view what) {
  if (text.size() > 2 * size)
    proc.printError("hex string is too long, ignoring excess\n");
  if (text.size() < 2 * size)
    proc.printError("hex string is too short, padding with zero bytes to length\n");
  String digits(text);
  digits.resize(2 * size, '0');
  std::optional<String> bytes = fromHex(digits);
  if (!bytes)
    failOpenssl(proc, concat("non-hex digit\ninvalid hex ", what, " value"));
  return std::move(*bytes);
}

bool isBase64Line(std::string_view line) {
  return std::all_of(line.begin(), line.end(), [](char c) { return base64Value(c) >= 0 || c == '=' || isSpace(c); });
}

// As the real one, it skips lines before the first that is base64, needs that one to end in a newline unless it is very
// long, stops at a dash, and says nothing of a mistake: the block of input that has it gives no bytes.
Chunk decodeLeniently(Process &proc, std::string_view text, bool hasLines) {
  constexpr size_t kBlockSize = 1024;
  if (!hasLines)
    text.remove_suffix(text.size() % 4);
  while (hasLines && !text.empty()) {
    const size_t end = text.find('\n');
    proc.work(10 + std::min(end, text.size()) / 4);
    if (end == kNotFound && text.size() < kBlockSize)
      return {};
    if (end == kNotFound || (end > 0 && isBase64Line(text.substr(0, end))))
      break;
    text.remove_prefix(end + 1);
  }
  if (hasLines)
    text = text.substr(0, text.find('-'));
  Ref<Block> bytes = Block::make(text.size());
  char *end = bytes->data();
  String digits;
  for (size_t offset = 0; offset < text.size(); offset += kBlockSize) {
    proc.work(kBlockSize / 4);
    forEachLine(text.substr(offset, kBlockSize), hasLines ? '\n' : '\0',
                [&](std::string_view line) { digits += line; });
    if (hasLines && (findEitherByte(digits, '\r', ' ') != kNotFound || contains(digits, '\t')))
      std::erase_if(digits, [](char c) { return isSpace(c); });
    const size_t ready = digits.size() % 4 ? digits.size() / 64 * 64 : digits.size();
    char *decoded = decodeBase64(end, std::string_view(digits).substr(0, ready));
    if (!decoded)
      break;
    end = decoded;
    digits.erase(0, ready);
  }
  const std::string_view view = textBetween(bytes->data(), end);
  return {std::move(bytes), view};
}

struct Secrets {
  String salt, key, iv;
  bool writesSalt = false;
};

String readSalt(Process &proc, Reader &input) {
  const Chunk header = input.read(kSaltMark.size() + kSaltSize);
  if (header.size() < kSaltMark.size() + kSaltSize)
    failOpenssl(proc, "error reading input file");
  if (!header.view().starts_with(kSaltMark))
    failOpenssl(proc, "bad magic number");
  return String(header.view().substr(kSaltMark.size()));
}

Secrets deriveSecrets(Process &proc, const EncOptions &options, CipherKind cipher, std::string_view password,
                      Reader &input) {
  Secrets secrets;
  if (options.salts && options.salt) {
    secrets.salt = parseHexValue(proc, *options.salt, kSaltSize, "salt");
  } else if (options.salts) {
    secrets.salt = options.decrypts ? readSalt(proc, input) : randomBytes(proc, kSaltSize);
    secrets.writesSalt = !options.decrypts;
  }
  if (!options.iterations)
    proc.printError("*** WARNING : deprecated key derivation used.\nUsing -iter or -pbkdf2 would be better.\n");
  const size_t size = cipher.keySize() + cipher.ivSize();
  const String derived = options.iterations
                             ? deriveByPbkdf2(proc, *options.hash, password, secrets.salt, options.iterations, size)
                             : deriveByHashing(*options.hash, password, secrets.salt, size);
  secrets.key = derived.substr(0, cipher.keySize());
  secrets.iv = derived.substr(cipher.keySize());
  return secrets;
}

Secrets chooseSecrets(Process &proc, const EncOptions &options, CipherKind cipher, Reader &input) {
  Secrets secrets = options.password ? deriveSecrets(proc, options, cipher, *options.password, input) : Secrets();
  if (options.iv && cipher.ivSize() == 0)
    proc.printError("warning: iv not used by this cipher\n");
  else if (options.iv)
    secrets.iv = parseHexValue(proc, *options.iv, cipher.ivSize(), "iv");
  if (secrets.iv.size() != cipher.ivSize())
    failOpenssl(proc, "iv undefined");
  if (options.key)
    secrets.key = parseHexValue(proc, *options.key, cipher.keySize(), "key");
  return secrets;
}

void showSecrets(Process &proc, const EncOptions &options, const Secrets &secrets) {
  const auto show = [&](std::string_view label, std::string_view bytes) {
    String line(label);
    appendUpperCase(line, toHex(bytes), false);
    proc.out().writeLine(line);
  };
  if (options.salts)
    show("salt=", secrets.salt.empty() ? String(kSaltSize, '\0') : secrets.salt);
  show("key=", secrets.key);
  if (!secrets.iv.empty())
    show("iv =", secrets.iv);
}

// False if the input does not end as the cipher needs.
bool applyCipher(Process &proc, const EncOptions &options, CipherKind kind, Reader &input, OpensslOutput &output) {
  const Secrets secrets = chooseSecrets(proc, options, kind, input);
  if (options.showsKey || options.onlyShowsKey)
    showSecrets(proc, options, secrets);
  if (options.onlyShowsKey)
    return true;
  if (secrets.writesSalt)
    output.write(concat(kSaltMark, secrets.salt));
  Cipher cipher(kind, options.decrypts, options.pads, secrets.key, secrets.iv);
  while (const Chunk bytes = nextToScramble(input))
    output.write(cipher.update(bytes.view()));
  if (input.error())
    return true;
  const std::optional<std::string_view> rest = cipher.finish();
  output.write(rest.value_or(""));
  return rest.has_value();
}

} // namespace

bool isOpensslCipher(std::string_view name) { return CipherKind::find(name).has_value(); }

int runOpensslEnc(Process &proc, OpensslArguments &arguments) {
  EncOptions options = parseEncOptions(proc, arguments);
  Reader input = openOpensslInput(proc, options.input);
  if (!options.password && options.passwordSource)
    options.password = fetchPassword(proc, *options.passwordSource);
  if (options.cipher && !options.password && !options.key)
    options.password = askForPassword(proc, options, *options.cipher);
  OpensslOutput output(proc, options.output);
  if (options.usesBase64 && options.decrypts)
    input.unread(decodeLeniently(proc, input.readAll().view(), options.breaksLines));
  else if (options.usesBase64)
    output.startBase64(options.breaksLines);
  bool isWhole = true;
  if (options.cipher) {
    isWhole = applyCipher(proc, options, *options.cipher, input, output);
  } else {
    while (const Chunk bytes = nextToScramble(input))
      output.write(bytes.view());
  }
  output.finish();
  if (input.error())
    failOpenssl(proc, "error reading input file");
  if (!isWhole)
    failOpenssl(proc, options.decrypts ? "bad decrypt" : "bad encrypt");
  return 0;
}

} // namespace vshvm
