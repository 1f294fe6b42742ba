#include "coreutils/accounts/account_table.h"

#include "text/scan.h"
#include "vm/kernel/accounts.h"

#include <algorithm>

namespace vshvm {
namespace {

bool listHas(std::string_view list, std::string_view name) { return GroupEntry{{}, {}, 0, list}.hasMember(name); }

} // namespace

void AccountRow::rename(std::string_view name) {
  name_ = String(name);
  set(0, name);
}

std::string_view AccountRow::get(size_t field) const {
  std::string_view rest = line_;
  for (; field > 0; --field) {
    const size_t colon = rest.find(':');
    if (colon == kNotFound)
      return {};
    rest.remove_prefix(colon + 1);
  }
  return rest.substr(0, rest.find(':'));
}

void AccountRow::set(size_t field, std::string_view value) {
  const String copy(value); // It may be a part of this line.
  const size_t colons = countByte(line_, ':');
  if (colons < field)
    line_.append(field - colons, ':');
  const std::string_view old = get(field);
  line_.replace(old.data() - line_.data(), old.size(), copy);
}

bool AccountRow::addToList(size_t field, std::string_view name) {
  const std::string_view list = get(field);
  chargeWork(4 + list.size() / 4);
  if (listHas(list, name))
    return false;
  set(field, concat(list, list.empty() || list.ends_with(',') ? "" : ",", name));
  return true;
}

bool AccountRow::removeFromList(size_t field, std::string_view name) {
  const std::string_view list = get(field);
  chargeWork(4 + list.size() / 4);
  if (!listHas(list, name))
    return false;
  String kept;
  for (const std::string_view each : split(list, ','))
    if (!listHas(each, name))
      append(kept, kept.empty() ? "" : ",", each);
  set(field, kept);
  return true;
}

AccountTable::AccountTable(std::string_view text, NameReader readName) : readName_(readName) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    chargeWork(8 + line.size() / 8);
    add(line);
  }
}

AccountRow *AccountTable::find(std::string_view name) {
  chargeWork(rows_.size());
  for (AccountRow &row : rows_)
    if (row.hasName(name))
      return &row;
  return nullptr;
}

Vector<AccountRow *> AccountTable::entries() {
  chargeWork(rows_.size());
  Vector<AccountRow *> found;
  for (AccountRow &row : rows_)
    if (row.isEntry())
      found.push_back(&row);
  return found;
}

AccountRow &AccountTable::add(std::string_view line) { return rows_.emplace_back(line, readName_(line)); }

void AccountTable::remove(std::string_view name) {
  if (const AccountRow *row = find(name))
    rows_.erase(rows_.begin() + (row - rows_.data()));
}

String AccountTable::text() const {
  chargeWork(rows_.size());
  String text;
  for (const AccountRow &row : rows_)
    append(text, row.line(), '\n');
  return text;
}

} // namespace vshvm
