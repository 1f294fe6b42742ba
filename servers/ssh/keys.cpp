#include "servers/ssh/keys.h"

#include "text/strings.h"

#include <algorithm>

namespace vshvm::servers {
namespace {

std::string takeWord(std::string_view &line) {
  const std::string word(line.substr(0, line.find_first_of(" \t")));
  line = trim(line.substr(word.size()));
  return word;
}

} // namespace

std::string makeHostKey() {
  const SshLibrary &ssh = libssh();
  ssh_key key = nullptr;
  char *text = nullptr;
  const bool isMade = ssh.ssh_pki_generate(SSH_KEYTYPE_ED25519, 0, &key) == SSH_OK &&
                      ssh.ssh_pki_export_privkey_base64(key, nullptr, nullptr, nullptr, &text) == SSH_OK;
  const SshOwner<ssh_key> ownKey(key, ssh.ssh_key_free);
  const SshOwner<char *> ownText(text, ssh.ssh_string_free_char);
  if (!isMade)
    throw ServerError("libssh could not make a host key");
  return text;
}

SshOwner<ssh_key> parseHostKey(const SshOptions::File &file) {
  std::string text(trim(file.text));
  std::erase(text, '\r');
  ssh_key key = nullptr;
  if (libssh().ssh_pki_import_privkey_base64((text + '\n').c_str(), "", nullptr, nullptr, &key) != SSH_OK)
    throw ServerError(file.name + ": not a private key without a passphrase");
  return {key, libssh().ssh_key_free};
}

std::vector<SshOwner<ssh_key>> parseAuthorisedKeys(const SshOptions::File &file) {
  std::vector<SshOwner<ssh_key>> keys;
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    std::string_view line = trim(rest.substr(0, length));
    rest.remove_prefix(length);
    if (line.empty() || line[0] == '#')
      continue;
    // Options such as from= restrict a key, so passing over them would let in more than was meant.
    const ssh_keytypes_e type = libssh().ssh_key_type_from_name(takeWord(line).c_str());
    ssh_key key = nullptr;
    if (type == SSH_KEYTYPE_UNKNOWN ||
        libssh().ssh_pki_import_pubkey_base64(takeWord(line).c_str(), type, &key) != SSH_OK)
      throw ServerError(file.name + ':' + std::to_string(number) +
                        ": expected a type and a public key, with no options");
    keys.emplace_back(key, libssh().ssh_key_free);
  }
  return keys;
}

} // namespace vshvm::servers
