// openssl passwd.
#include "coreutils/accounts/password_hash.h"
#include "coreutils/accounts/passwords.h"
#include "coreutils/archives/openssl/openssl.h"

namespace vshvm {
namespace {

constexpr size_t kLongestHashed = 256;

struct PasswdOptions {
  std::optional<HashMethod> method;
  std::optional<std::string_view> salt, input;
  bool isQuiet = false, showsTable = false, reverses = false, verifies = true;
};

PasswdOptions readOptions(OpensslArguments &arguments) {
  PasswdOptions options;
  while (arguments.nextOption()) {
    const std::string_view option = arguments.option();
    if (option == "1" || option == "5" || option == "6") {
      if (options.method)
        arguments.fail();
      options.method = static_cast<HashMethod>(option[0]);
    } else if (option == "in" || option == "stdin") {
      if (options.input)
        arguments.fail();
      options.input = option == "in" ? arguments.takeValue() : "-";
    } else if (option == "salt") {
      options.salt = arguments.takeValue();
    } else if (option == "quiet") {
      options.isQuiet = true;
    } else if (option == "table") {
      options.showsTable = true;
    } else if (option == "reverse") {
      options.reverses = true;
    } else if (option == "noverify") {
      options.verifies = false;
    } else {
      arguments.refuse("Unknown option: -", option);
    }
  }
  if (options.input && !arguments.operands().empty())
    arguments.fail();
  return options;
}

// As in OpenSSL, what cannot be hashed gives <NULL>, and no error.
String hashOf(Process &proc, const PasswdOptions &options, std::string_view password) {
  constexpr std::string_view kRoundsMark = "rounds=";
  const HashMethod method = options.method.value_or(HashMethod::Md5);
  const bool isSha = method != HashMethod::Md5;
  if (isSha && (password.empty() || options.salt == ""))
    return "<NULL>";
  if (!options.salt)
    return hashPassword(proc, password, method);
  const std::string_view salt = *options.salt;
  if (!isSha || !salt.starts_with(kRoundsMark))
    return hashPasswordWithSalt(proc, password, method, 0, salt);
  const size_t end = salt.find('$');
  const std::optional<int64_t> rounds = parseInteger(salt.substr(0, end).substr(kRoundsMark.size()));
  if (end == kNotFound || !rounds)
    return "<NULL>";
  return hashPasswordWithSalt(proc, password, method, std::max<int64_t>(*rounds, 1), salt.substr(end + 1));
}

void writeHash(Process &proc, const PasswdOptions &options, std::string_view password) {
  proc.work(100);
  if (password.size() > kLongestHashed && !options.isQuiet && !options.input)
    proc.printError("Warning: truncating password to ", kLongestHashed, " characters\n");
  password = password.substr(0, kLongestHashed);
  const String hash = hashOf(proc, options, password);
  if (!options.showsTable)
    proc.out().writeLine(hash);
  else if (options.reverses)
    proc.out().print(hash, '\t', password, '\n');
  else
    proc.out().print(password, '\t', hash, '\n');
}

String askPassword(Process &proc, const PasswdOptions &options) {
  const std::optional<String> password = askSecret(proc, "Password: ");
  if (!password)
    proc.exit(1);
  if (options.verifies && !options.salt && askSecret(proc, "Verifying - Password: ") != password)
    failOpenssl(proc, "Verify failure");
  return *password;
}

} // namespace

int runOpensslPasswd(Process &proc, OpensslArguments &arguments) {
  const PasswdOptions options = readOptions(arguments);
  if (options.input) {
    Reader input = openOpensslInput(proc, *options.input);
    for (std::string_view line; input.readLine(line);)
      writeHash(proc, options, line);
  } else if (arguments.operands().empty()) {
    writeHash(proc, options, askPassword(proc, options));
  }
  for (const std::string_view password : arguments.operands())
    writeHash(proc, options, password);
  return 0;
}

} // namespace vshvm
