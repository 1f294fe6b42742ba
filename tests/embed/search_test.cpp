#include "search/passages.h"
#include "tests/embed/files_helpers.h"

#include <vshvm/tools.h>
#include <vshvm/volume.h>

#include <cmath>

namespace vshvm {
namespace {

// Its vectors say whether a text is about pets, about vehicles, or neither.
struct Search : testing::Test {
  Sandbox open(std::vector<Mount> mounts = {}, const std::string &name = "topics") {
    const auto embed = [this](const std::vector<std::string> &texts) {
      Embedder::Vectors vectors;
      for (const std::string &text : texts) {
        const auto has = [&](const char *word) { return text.find(word) != std::string::npos; };
        vectors.push_back({1.F * (has("cat") || has("pet")), 1.F * (has("bus") || has("vehicle")), 0.1F});
        onText(text);
      }
      embedded += texts.size();
      return vectors;
    };
    return Sandbox({.mounts = std::move(mounts), .embedder = std::make_shared<Embedder>(Embedder{name, embed, 2})});
  }
  // How many passages it took to answer. The query is not counted.
  size_t cost(Sandbox &sandbox, const std::string &script) {
    embedded = 0;
    sandbox.exec(script + "\nsgrep pet");
    return embedded - 1;
  }

  size_t embedded = 0;
  std::function<void(const std::string &)> onText = [](const std::string &) {};
  const TemporaryDirectory folder;
};

TEST_F(Search, RanksByMeaningAndThenByWords) {
  Sandbox sandbox = open();
  sandbox.exec(R"(mkdir d .git; printf '# Home\n\nThe cat\nsleeps.\n\n- a bus\n- code E4711\n' > d/a; echo cat > .git/x
                  echo 'A black cat.' > b; printf 'cat\0' > binary; ln -s b link)");
  EXPECT_EQ(run(sandbox, "sgrep -k2 'black pet'"), "b:A black cat.\nd/a:# Home The cat sleeps.\n");
  EXPECT_EQ(run(sandbox, "sgrep -nk1 vehicle ./d/"), "./d/a:6:- a bus\n");
  EXPECT_EQ(run(sandbox, "sgrep -l 'sleeping pet'"), "d/a\nb\n");
  EXPECT_EQ(run(sandbox, "sgrep --words e4711; sgrep --words none; echo $?"), "d/a:- code E4711\n1\n");
  EXPECT_EQ(run(sandbox, "sgrep pet missing link; echo $?"),
            "sgrep: missing: No such file or directory\nlink:A black cat.\n2\n");
  EXPECT_NE(describeSandbox(sandbox).find("by meaning"), std::string::npos);
}

TEST_F(Search, OnlyNewPassagesAreEmbedded) {
  Sandbox sandbox = open();
  EXPECT_EQ(cost(sandbox, R"(printf 'one\n\ntwo\n' > a)"), 2U);
  EXPECT_EQ(cost(sandbox, R"(printf '\ncat\n' >> a; cp a b; mv a c)"), 1U);
  EXPECT_EQ(run(sandbox, "rm b; sgrep -l pet; sed -i s/cat/bus/ c; sgrep -k1 vehicle"), "c\nc:bus\n");
}

TEST_F(Search, TheIndexStaysInItsContainer) {
  const Volume volume(folder.path + "/volume");
  const auto costAnew = [&](const std::string &script, const std::string &model = "topics") {
    Sandbox sandbox = open({volume.mount()}, model);
    return cost(sandbox, script);
  };
  EXPECT_EQ(costAnew(R"(mkdir d; printf 'one\n\ntwo\n' > d/a; echo three > b)"), 3U);
  EXPECT_EQ(costAnew(":"), 0U);
  open({volume.mount()}).exec("mv d e; rm b");
  EXPECT_EQ(costAnew(R"(printf '\nfour\n' >> e/a)"), 1U);
  EXPECT_EQ(costAnew("echo three > b"), 1U);
  EXPECT_EQ(costAnew(":", "another model"), 4U);
}

TEST_F(Search, ItGoesOnFromWhereALimitStoppedIt) {
  const Volume volume(folder.path + "/volume");
  Sandbox sandbox = open({volume.mount()});
  sandbox.exec("seq 40 | sed G > a");
  onText = [&](const std::string &text) { text == "20" ? sandbox.cancel() : void(); };
  EXPECT_EQ(sandbox.exec("sgrep pet").limit, "cancelled");
  onText = [](const std::string &) {};
  Sandbox another = open({volume.mount()});
  EXPECT_LT(cost(another, ":"), 40U);
  EXPECT_LE(cost(sandbox, ":"), 22U);
  EXPECT_EQ(sandbox.exec("seq 1000 9999 | sed G > b; sgrep pet", {.limits = Limits{.work = 5'000'000}}).limit, "work");
}

TEST_F(Search, HiddenFilesStayHiddenEvenOnceIndexed) {
  Sandbox sandbox = open({Volume(folder.path + "/volume").mount()});
  sandbox.exec("mkdir private; echo cat > private/a; echo bus > b; sgrep pet");
  sandbox.restrict({.paths = {.hidden = {"/home/user/private"}}});
  EXPECT_EQ(run(sandbox, "sgrep pet; sgrep pet private"), "b:bus\nsgrep: private: No such file or directory\n");
}

TEST_F(Search, AMissingOrWrongEmbedderIsNamed) {
  Sandbox plain;
  EXPECT_NE(run(plain, "sgrep a").find("vshvm plugin install sgrep"), std::string::npos);
  for (const Embedder::Vectors &answer : {Embedder::Vectors{}, {{}}, {{NAN}}}) {
    const auto embed = [&](const std::vector<std::string> &) { return answer; };
    Sandbox sandbox({.files = {{"a", "a"}}, .embedder = std::make_shared<Embedder>(Embedder{"wrong", embed})});
    EXPECT_NE(run(sandbox, "sgrep a").find("the embedder"), std::string::npos);
  }
}

TEST(Passages, TheyCoverEveryWordOnceAndKnowTheirLines) {
  const std::string_view parts[] = {"word", "é", " ", "\n", "\n\n", "\r\n", "# ", "- ", ". ", "\xff"};
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::string text, covered;
    for (const size_t kinds = 1 + seed % std::size(parts); text.size() < 3000;)
      text += parts[random() % kinds];
    forEachPassage(text, [&](std::string_view passage, size_t line) {
      EXPECT_LE(passage.size(), 600U);
      EXPECT_EQ(line, 1U + std::count<const char *>(text.data(), passage.data(), '\n'));
      covered += passage;
    });
    for (std::string *each : {&text, &covered})
      std::erase_if(*each, [](char c) { return std::string_view(" \r\n#-.").find(c) != std::string_view::npos; });
    ASSERT_EQ(covered, text);
  }
}

} // namespace
} // namespace vshvm
