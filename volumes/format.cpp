// The database as a whole.
#include "volumes/format.h"

#include <vshvm/files.h>

#include <thread>

namespace vshvm {
namespace {

constexpr int64_t kApplicationId = 0x76736876, kFormat = 2; // "vshv"
// A file up to this size is checked whole when it is opened, and a larger one as it is read.
constexpr int64_t kLargestChecked = 1 << 20;

constexpr const char *kBlocksTable =
    "CREATE TABLE blocks(key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, bytes BLOB NOT NULL)";

struct Table {
  std::string name;
  const char *definition;
  const char *columns;            // But for the checksum.
  const char *fromFormat1;        // The same from a row of format 1.
  const char *checksum = nullptr; // If it is not simply that of the columns.
};

// The release that writes format 1 begins each transaction by asking for containers.root. That has another name now,
// so a process of that release fails if it still has the file open, and neither reads nor writes amiss.
const std::vector<Table> &tables() {
  static const std::vector<Table> all = {
      {"containers",
       "CREATE TABLE containers(name BLOB PRIMARY KEY, directory INTEGER NOT NULL, commits INTEGER NOT NULL, "
       "derivations INTEGER NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID",
       "name, directory, commits, derivations", "name, root AS directory, 0 AS commits, 0 AS derivations"},
      {"files",
       "CREATE TABLE files(id INTEGER PRIMARY KEY, container INTEGER NOT NULL, kind INTEGER NOT NULL, "
       "mode INTEGER NOT NULL, links INTEGER NOT NULL, size INTEGER NOT NULL, accessed INTEGER NOT NULL, "
       "modified INTEGER NOT NULL, changed INTEGER NOT NULL, uid INTEGER NOT NULL, gid INTEGER NOT NULL, "
       "serial INTEGER NOT NULL, version INTEGER NOT NULL, parts INTEGER NOT NULL, checksum INTEGER NOT NULL)",
       "id, container, kind, mode, links, size, accessed, modified, changed, uid, gid, serial, version, parts",
       "*, 1000 AS uid, 1000 AS gid, id AS serial, 0 AS version, iif(kind = 1, "
       "(SELECT count(*) FROM main.names WHERE directory = id), "
       "(SELECT count(*) FROM main.blocks WHERE key >= id << 29 AND key < (id + 1) << 29)) AS parts"},
      {"names",
       "CREATE TABLE names(directory INTEGER, name BLOB, file INTEGER NOT NULL, checksum INTEGER NOT NULL, "
       "PRIMARY KEY(directory, name)) WITHOUT ROWID",
       "directory, name, file", "*"},
      {"search",
       "CREATE TABLE search(container INTEGER NOT NULL, path BLOB NOT NULL, entry BLOB NOT NULL, "
       "checksum INTEGER NOT NULL, UNIQUE(container, path))",
       "container, path, entry", "*", "checksum(container, path) + checksum(entry)"},
  };
  return all;
}

std::string checksumOf(const Table &table) {
  return table.checksum ? table.checksum : "checksum(" + std::string(table.columns) + ")";
}

// The rows that a table of format 1 stands for.
std::string upgradedRows(const Table &table, const std::string &oldName) {
  return "SELECT *, " + checksumOf(table) + " AS checksum FROM (SELECT " + table.fromFormat1 + " FROM main." + oldName +
         ")";
}

int64_t formatOf(Database &database) { return database.number("PRAGMA user_version"); }

bool isBlank(Database &database) {
  return database.number("SELECT count(*) FROM sqlite_schema") == 0 && database.number("PRAGMA application_id") == 0 &&
         formatOf(database) == 0;
}

bool isSmall(Database &database) {
  return database.number("PRAGMA page_count") * database.number("PRAGMA page_size") <= kLargestChecked;
}

void create(Database &database) {
  // This one statement does not wait for others who are doing the same.
  for (int tries = 0;; ++tries) {
    try {
      database.run("PRAGMA journal_mode = WAL");
      break;
    } catch (const DatabaseBusy &) {
      if (tries == 1000)
        throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  database.run("BEGIN IMMEDIATE");
  if (isBlank(database)) {
    for (const Table &table : tables())
      database.runAll(table.definition);
    database.runAll(kBlocksTable);
    database.runAll("PRAGMA application_id = " + std::to_string(kApplicationId) +
                    "; PRAGMA user_version = " + std::to_string(kFormat));
  }
  database.run("COMMIT");
}

void checkDefinitions(Database &database) {
  const auto check = [&](std::string_view definition) {
    if (!database.number("SELECT 1 FROM sqlite_schema WHERE sql = CAST(? AS TEXT)", definition))
      database.failAsDamaged("its tables are not those of its format");
  };
  for (const Table &table : tables())
    check(table.definition);
  check(kBlocksTable);
}

void checkPages(Database &database, Checking checking) {
  Database::Rows verdict =
      database.query(checking == Checking::Quick ? "PRAGMA main.quick_check(1)" : "PRAGMA main.integrity_check(1)");
  if (const std::string_view text = verdict.next() ? verdict.bytes(0) : ""; text != "ok")
    database.failAsDamaged(text.substr(text.rfind('\n') + 1));
}

// Each row against its checksum, and that none is missing.
void checkRows(Database &database) {
  int64_t names = 0, blocks = 0, links = 0;
  for (Database::Rows rows = database.query("SELECT * FROM files"); rows.next();) {
    const FileRow file = FileRow::read(database, rows);
    if (file.kind == static_cast<int64_t>(FileKind::Directory)) {
      names += file.parts;
      ++links;
    } else {
      blocks += file.parts;
      links += file.links;
    }
  }
  for (Database::Rows rows = database.query("SELECT * FROM containers"); rows.next(); --links)
    if (!FileRow::find(database, ContainerRow::read(database, rows).directory))
      database.failAsDamaged("a container has no root");
  for (Database::Rows rows = database.query("SELECT * FROM names"); rows.next(); --names, --links)
    checkName(database, rows, 0);
  for (Database::Rows rows = database.query("SELECT * FROM blocks"); rows.next(); --blocks)
    bytesOfBlock(database, rows);
  if (names != 0 || links != 0)
    database.failAsDamaged("its names do not agree with its files");
  if (blocks != 0)
    database.failAsDamaged("its blocks do not agree with its files");
  if (database.number("SELECT 1 FROM search WHERE checksum != checksum(container, path) + checksum(entry)"))
    database.failAsDamaged("its search index does not match its checksum");
}

// In one transaction, so that a crash or any damage leaves it as it was. It is checked whole, whatever its size, since
// the new checksums would vouch for damaged rows.
void migrateFormat1(Database &database) {
  database.run("BEGIN IMMEDIATE");
  if (formatOf(database) == 1) {
    checkPages(database, Checking::Thorough);
    for (const Table &table : tables()) {
      database.runAll("ALTER TABLE " + table.name + " RENAME TO old");
      database.runAll(table.definition);
      database.runAll("INSERT INTO " + table.name + " " + upgradedRows(table, "old") + "; DROP TABLE old");
    }
    database.runAll("PRAGMA user_version = " + std::to_string(kFormat));
    checkDefinitions(database);
    checkRows(database);
  }
  database.run("COMMIT");
}

// Only this connection sees them, in place of the tables.
void setViewsOfFormat1(Database &database, bool areWanted) {
  if (database.viewsFormat1 == areWanted)
    return;
  database.run("BEGIN");
  for (const Table &table : tables())
    database.runAll(areWanted ? "CREATE TEMP VIEW " + table.name + " AS " + upgradedRows(table, table.name)
                              : "DROP VIEW temp." + table.name);
  database.run("COMMIT");
  database.viewsFormat1 = areWanted;
}

} // namespace

void openFormat(Database &database, bool creates) {
  if (creates && isBlank(database))
    create(database);
  if (database.number("PRAGMA application_id") != kApplicationId)
    database.fail("it is not a volume");
  const int64_t version = formatOf(database);
  if (version < 1 || version > kFormat)
    database.fail("it has format " + std::to_string(version) + ", and this release reads formats 1 to " +
                  std::to_string(kFormat) + (version > kFormat ? "; it needs a newer vshvm" : ""));
  beginInAnyFormat(database);
  if (!database.viewsFormat1)
    checkDefinitions(database);
  if (isSmall(database))
    checkVolume(database, Checking::Quick);
  database.rollBack();
}

void upgradeFormat(Database &database) {
  if (database.isReadOnly())
    return;
  setViewsOfFormat1(database, false);
  if (formatOf(database) == 1)
    migrateFormat1(database);
}

void beginInAnyFormat(Database &database) {
  while (true) {
    setViewsOfFormat1(database, formatOf(database) == 1);
    database.run("BEGIN");
    if (!database.viewsFormat1 || formatOf(database) == 1)
      return;
    database.rollBack(); // Another has migrated it just now.
  }
}

void checkVolume(Database &database, Checking checking) {
  checkPages(database, checking);
  checkRows(database);
}

} // namespace vshvm
