#include "runtime/documents/Find.h"
#include "test/runtime/documents/Documents.h"

#include <fstream>
#include <sstream>

namespace eve::test {
namespace {

namespace fs = std::filesystem;

class Find : public testing::Test {
protected:
  Find() {
    std::string pattern = fs::temp_directory_path() / "eve-test-XXXXXX";
    fs::current_path(folder = mkdtemp(pattern.data()));
  }

  ~Find() override {
    fs::current_path(home);
    fs::remove_all(folder);
  }

  static void create(const Texts &names) {
    for (const std::string &name : names) {
      createFolders(fs::absolute(name).parent_path());
      std::ofstream(name) << "text";
    }
  }

  Texts find(const std::string &source, Wanted wanted = Wanted::AnyData) {
    Texts names;
    for (const SourceFile &file : findLocalData(source, console, wanted))
      names.push_back(file.name);
    return names;
  }

  Path home = fs::current_path(), folder;
  std::ostringstream out, errors;
  Console console{out, errors};
};

TEST_F(Find, AFolderIsItsTreeInTheOrderOfPaths) {
  create({"d/z.TXT", "d/b/c/x", "d/b.jsonl.gz", "d/a.bin", "far/y.parquet"});
  fs::create_directory_symlink("..", "d/b/up");
  fs::create_directory_symlink("../far", "d/link");
  Texts all{"d/a.bin", "d/b/c/x", "d/b.jsonl.gz", "d/link/y.parquet", "d/z.TXT"};
  for (const char *source : {"d", "d/", "d/*", "d/**", "d/**/*", "[d]"})
    EXPECT_EQ(find(source), all) << source;
  EXPECT_THAT(errors.str(), IsEmpty());
}

TEST_F(Find, WhatIsNotDataIsPassedOverAndNamed) {
  create({"d/.git/a.txt", "d/README.md", "d/a.txt", "d/a.txt~", "d/b.py", "d/LICENSE-MIT",
          "d/c.PNG", "d/_SUCCESS", "d/__MACOSX/a.txt"});
  EXPECT_THAT(find("d"), ElementsAre("d/a.txt", "d/b.py"));
  EXPECT_EQ(errors.str(), "Passing over what is not data: d/.git, d/LICENSE-MIT, d/README.md, "
                          "d/_SUCCESS and 3 more\n");
  EXPECT_THAT(out.str(), IsEmpty());
  create({"d/license.jsonl"});
  for (const char *source : {"d", "d/*"})
    EXPECT_THAT(find(source), ElementsAre("d/a.txt", "d/license.jsonl"));
}

TEST_F(Find, WhatIsNamedIsTaken) {
  create({"d/README.md", "d/.e/a.txt", "a[1].txt", "a1.txt"});
  EXPECT_THAT(find("d/README.md"), ElementsAre("d/README.md"));
  EXPECT_THAT(find("d/*.md"), ElementsAre("d/README.md"));
  EXPECT_THAT(find("d/.e"), ElementsAre("d/.e/a.txt"));
  EXPECT_THAT(find("a[1].txt"), ElementsAre("a[1].txt"));
}

TEST_F(Find, RowsTakeOnlyRecordsIfAnyAreSoNamed) {
  create({"d/a.txt", "d/b.json"});
  EXPECT_THAT(find("d", Wanted::Records), ElementsAre("d/a.txt", "d/b.json"));
  create({"d/c.JSONL.zst", "d/e.parquet"});
  EXPECT_THAT(find("d", Wanted::Records), ElementsAre("d/c.JSONL.zst", "d/e.parquet"));
}

TEST_F(Find, OnlyTwoStarsCrossFolders) {
  create({"a1.x", "a2.y", ".a.x", "d/b.x", "d/e/c.x", "d/.f/g.x"});
  EXPECT_THAT(find("*.x"), ElementsAre("a1.x"));
  EXPECT_THAT(find("a?.[xy]"), ElementsAre("a1.x", "a2.y"));
  EXPECT_THAT(find("*/*.x"), ElementsAre("d/b.x"));
  EXPECT_THAT(find("**/*.x"), ElementsAre("a1.x", "d/b.x", "d/e/c.x"));
  EXPECT_THAT(find("./d/**/c.x"), ElementsAre("./d/e/c.x"));
  EXPECT_THAT(find(folder / "d/*.x"), ElementsAre(folder / "d/b.x"));
  EXPECT_THAT(find("**"), ElementsAre("a1.x", "a2.y", "d/b.x", "d/e/c.x"));
}

TEST_F(Find, FindingNothingIsAnErrorUnlessItMayBeAnId) {
  create({"notes/README", "broken/a.txt"});
  createFolders("empty");
  fs::create_symlink("gone", "broken/b.txt");
  EXPECT_THAT(find("owner/name"), IsEmpty());
  EXPECT_THAT(getError([&] { find("lost/*.x"); }), HasSubstr("no file matches lost/*.x"));
  EXPECT_THAT(getError([&] { find("empty"); }), HasSubstr("empty holds no data file"));
  EXPECT_THAT(getError([&] { find("notes"); }), HasSubstr("only notes/README"));
  EXPECT_THAT(getError([&] { find("broken"); }), HasSubstr("cannot read broken/b.txt"));
}

} // namespace
} // namespace eve::test
