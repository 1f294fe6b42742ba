#pragma once

#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <cstdio>
#include <random>

namespace vshvm {

// Both streams of a script.
inline std::string run(Session &session, std::string_view script) {
  return session.exec(script, {.wantsCombined = true}).combined;
}

// The errno code that it fails with, or 0.
inline int errorOf(const std::function<void()> &action) {
  try {
    action();
  } catch (const FileError &error) {
    return error.code();
  }
  return 0;
}

class TemporaryDirectory {
public:
  explicit TemporaryDirectory(const std::string &script = ":") : path(testing::TempDir() + "vshvm-XXXXXX") {
    if (!mkdtemp(path.data()))
      throw std::runtime_error("cannot make " + path);
    EXPECT_EQ(run(script), "");
  }
  TemporaryDirectory(const TemporaryDirectory &) = delete;
  ~TemporaryDirectory() { run("chmod -R u+rwx .; rm -r '" + path + "'"); }

  // With the host's shell and tools.
  std::string run(const std::string &script) const {
    const std::string command = "cd '" + path + "' || exit; exec 2>&1; umask 022; export LC_ALL=C; " + script;
    FILE *output = popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor)
    std::string text;
    for (int byte = 0; output && (byte = getc(output)) != EOF;)
      text += static_cast<char>(byte);
    if (output)
      pclose(output);
    return text;
  }

  std::string path;
};

// Prints all that is under the working directory, but for times.
inline constexpr const char *kDescribeTree =
    "find . -mindepth 1 -type d -printf '%p %m\\n' -o -type l -printf '%p -> %l\\n' -o -printf '%p %m %s\\n' | sort;"
    "find . -type f -exec cksum {} + | sort";

inline constexpr const char *kStartingTree =
    "mkdir -p a/a b; echo one >a/b; seq 2000 >a/a/c; echo three >c; ln -s c b/a; : >b/c";

// One command that changes something under the working directory, or fails to.
inline std::string randomChange(std::mt19937 &random, bool makesHardLinks) {
  const auto pick = [&] {
    std::string path(1, static_cast<char>('a' + random() % 4));
    while (random() % 2)
      path += std::string("/") + static_cast<char>('a' + random() % 3);
    return path;
  };
  const std::string path = pick(), other = pick(), number = std::to_string(random() % 3000);
  const std::string commands[] = {
      "mkdir " + path,
      "mkdir -p " + path,
      "echo " + number + " >" + path,
      "echo " + number + " >>" + path,
      "printf " + number + " 1<>" + path,
      "truncate -s " + number + " " + path,
      "rm " + path,
      "rmdir " + path,
      "rm -r " + path + "/a",
      "mv -T " + path + " " + other,
      "mv " + path + " " + other,
      "cp -r " + path + " " + other,
      "ln -sT " + other + " " + path,
      (makesHardLinks ? "ln " : "cp ") + path + " " + other,
      (random() % 2 ? "chmod 755 " : "[ -f " + path + " ] && chmod 644 ") + path,
      "sed -i s/1/x/ " + path,
      "{ rm " + path + " && wc -c; } <" + path,
      "{ mv -T " + path + " " + other + " && echo moved >&3; } 3>>" + path + "/c",
      "{ rm " + path + " && cat >" + path + "; } <" + path,
      "ls " + path,
      "cksum " + path,
  };
  return commands[random() % std::size(commands)];
}

} // namespace vshvm
