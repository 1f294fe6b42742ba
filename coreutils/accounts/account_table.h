// One of the files of accounts, as lines of fields between colons. A line that is not changed keeps its bytes.
#pragma once

#include "text/strings.h"

namespace vshvm {

// The places of the fields. The first is always the name.
inline constexpr size_t kPasswordField = 1;
inline constexpr size_t kUserIdField = 2, kUserGroupField = 3, kCommentField = 4, kHomeField = 5, kShellField = 6;
inline constexpr size_t kGroupIdField = 2, kAdministratorsField = 2, kMembersField = 3;
inline constexpr size_t kLastChangeField = 2, kFewestDaysField = 3, kMostDaysField = 4, kWarningDaysField = 5,
                        kInactiveDaysField = 6, kExpiryField = 7;

class AccountRow {
public:
  AccountRow(String line, bool isEntry) : line_(std::move(line)), isEntry_(isEntry) {}

  // False for a comment, or a line that makes no sense.
  bool isEntry() const { return isEntry_; }
  std::string_view line() const { return line_; }
  std::string_view name() const { return trim(get(0)); }
  // Empty if the line is too short. Valid until the row changes.
  std::string_view get(size_t field) const;
  void set(size_t field, std::string_view value);

  // For a field that lists names between commas. Each says whether it changed the list.
  bool addToList(size_t field, std::string_view name);
  bool removeFromList(size_t field, std::string_view name);

private:
  String line_;
  bool isEntry_;
};

class AccountTable {
public:
  using LineTest = bool (*)(std::string_view line);

  AccountTable() = default;
  AccountTable(std::string_view text, LineTest isEntry);

  // The first entry of that name, or null. Valid until a row is added or removed.
  AccountRow *find(std::string_view name);
  Vector<AccountRow *> entries();
  AccountRow &add(String line);
  void remove(std::string_view name);
  String text() const;

private:
  Vector<AccountRow> rows_;
};

} // namespace vshvm
