#include "os/file.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "os/file_status.hpp"
#include "os/path.hpp"

namespace mcpkeep {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  Files() { fs::create_directory(folder); }
  ~Files() override { fs::remove_all(folder); }

  std::ptrdiff_t entries() const { return std::distance(fs::directory_iterator(folder), {}); }

  const std::string folder = testing::TempDir() + "mcpkeep-" + random_hex(8);
  const std::string path = folder + "/file";
};

TEST_F(Files, AWriteReplacesTheFileAndLeavesNoDraft) {
  ASSERT_EQ(write_file(path, "old and longer", 0644), 0);
  ASSERT_EQ(write_file(path, "new", 0600), 0);
  EXPECT_EQ(*read_file(path, 3), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, AReplacementKeepsThePermissionsAndNeedsTheExpectedBytes) {
  ASSERT_EQ(write_file(path, "old", 0640), 0);
  EXPECT_EQ(replace_file(path, "new", {.expected = "odd"}), ECANCELED);
  EXPECT_EQ(*read_file(path, 100), "old");
  const unsigned permissions = file_status(path)->permissions;
  ASSERT_EQ(write_file(path + ".draft", "left by a kill", 0600), 0);
  EXPECT_EQ(replace_file(path, "new",
                         {.keeps_access = true, .draft = path + ".draft", .expected = "old"}),
            0);
  EXPECT_EQ(*read_file(path, 100), "new");
  EXPECT_EQ(file_status(path)->permissions, permissions);
  EXPECT_EQ(list_folder(folder), std::vector{path});
}

TEST_F(Files, ALockIsHeldUntilItsDescriptorIsClosed) {
  auto first = lock_file(path, IfLocked::fail);
  EXPECT_EQ(lock_file(path, IfLocked::fail).error().number, EWOULDBLOCK);
  first->reset();
  EXPECT_TRUE(lock_file(path, IfLocked::fail));
}

TEST_F(Files, TheSearchForAProgramPassesOverWhatCannotBeRun) {
  ASSERT_EQ(make_private_folder(folder + "/a/tool"), 0);
  ASSERT_EQ(write_file(folder + "/tool", "", 0600), 0);
  ASSERT_EQ(make_private_folder(folder + "/b"), 0);
  ASSERT_EQ(write_file(folder + "/b/tool", "", 0700), 0);
  EXPECT_EQ(find_program("tool", folder, {{"PATH", "a::b"}}), folder + "/b/tool");
  EXPECT_EQ(find_program("tool", folder, {{"PATH", "a:"}}), "");
}

TEST(ProgramCandidates, FollowTheRulesOfExecvp) {
  using Paths = std::vector<std::string>;
  EXPECT_EQ(program_candidates("x", "/d", {{"PATH", "/a::b"}}), (Paths{"/a/x", "/d/x", "/d/b/x"}));
  EXPECT_EQ(program_candidates("x", "/d", {}), (Paths{"/bin/x", "/usr/bin/x"}));
  EXPECT_EQ(program_candidates("x", "/d", {{"PATH", ""}}), Paths{"/d/x"});
  EXPECT_EQ(program_candidates("../x", "/d", {{"PATH", "/a"}}), Paths{"/d/../x"});
}

TEST_F(Files, KeepLeavesAnOldFileAlone) {
  ASSERT_EQ(write_file(path, "first", 0600, IfExists::keep), 0);
  EXPECT_EQ(write_file(path, "second", 0600, IfExists::keep), EEXIST);
  EXPECT_EQ(*read_file(path, 100), "first");
  EXPECT_EQ(entries(), 1);
}

TEST_F(Files, FailuresGiveTheirErrno) {
  EXPECT_EQ(read_file(path, 100).error().number, ENOENT);
  EXPECT_EQ(read_file(folder, 100).error().number, EISDIR);
  EXPECT_EQ(write_file(path + "/below", "", 0600), ENOENT);
  ASSERT_EQ(write_file(path, "four", 0600), 0);
  EXPECT_EQ(read_file(path, 3).error().number, EFBIG);
  EXPECT_EQ(errno_text(ENOENT), "No such file or directory");
}

TEST_F(Files, EveryFolderOnTheWayIsPrivate) {
  ASSERT_EQ(make_private_folder(folder + "/a/b/"), 0);
  EXPECT_EQ(fs::status(folder + "/a").permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder + "/a/b").permissions(), fs::perms::owner_all);
  EXPECT_EQ(make_private_folder(folder + "/a/b"), 0);
}

TEST_F(Files, AFileInPlaceOfAFolderIsAnError) {
  ASSERT_EQ(write_file(path, "", 0600), 0);
  EXPECT_EQ(make_private_folder(path), ENOTDIR);
  EXPECT_EQ(make_private_folder(path + "/below"), ENOTDIR);
}

Result<std::string, FileError> through_a_pipe(std::string_view bytes, std::size_t limit) {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return FileError{errno};
  const Fd reader(ends[0]);
  if (const int error = write_all(Fd(ends[1]).get(), bytes)) return FileError{error};
  return read_all(reader.get(), limit);
}

TEST(Pipes, AreReadToTheirEndUnderTheLimit) {
  EXPECT_EQ(*through_a_pipe("four", 4), "four");
  EXPECT_EQ(through_a_pipe("four", 3).error().number, EFBIG);
}

TEST(RandomHex, IsFreshEachTime) {
  const std::string digits = random_hex(16);
  EXPECT_EQ(digits.size(), 32U);
  EXPECT_EQ(digits.find_first_not_of("0123456789abcdef"), std::string::npos);
  EXPECT_NE(digits, random_hex(16));
}

}  // namespace
}  // namespace mcpkeep
