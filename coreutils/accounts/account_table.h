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
  AccountRow(std::string_view line, std::optional<std::string_view> name) : line_(line), name_(name) {}

  // False for a comment, or a line that makes no sense.
  bool isEntry() const { return name_.has_value(); }
  bool hasName(std::string_view name) const { return name_ == name; }
  void rename(std::string_view name);
  std::string_view line() const { return line_; }
  // Empty if the line is too short. Valid until the row changes.
  std::string_view get(size_t field) const;
  void set(size_t field, std::string_view value);

  // For a field that lists names between commas. Each says whether it changed the list.
  bool addToList(size_t field, std::string_view name);
  bool removeFromList(size_t field, std::string_view name);

private:
  String line_;
  std::optional<String> name_;
};

class AccountTable {
public:
  // Gives the name of the entry on a line, if it has one.
  using NameReader = std::optional<std::string_view> (*)(std::string_view line);

  AccountTable() = default;
  AccountTable(std::string_view text, NameReader readName);

  // The first entry of that name, or null. Valid until a row is added or removed.
  AccountRow *find(std::string_view name);
  Vector<AccountRow *> entries();
  AccountRow &add(std::string_view line);
  void remove(std::string_view name);
  String text() const;

private:
  NameReader readName_ = nullptr;
  Vector<AccountRow> rows_;
};

} // namespace vshvm
