#include "embed/snapshot.h"

#include "embed/descriptors.h"
#include "embed/files/tree_snapshot.h"
#include "embed/memory_reserve.h"
#include "embed/running_call.h"
#include "embed/shell_snapshot.h"
#include "vm/fs/computed_files.h"
#include "vm/fs/inode.h"
#include "vm/kernel/command.h"

#include <libdeflate.h>

namespace vshvm {
namespace {

// As in PNG, the odd bytes show up a transfer that took it for text.
constexpr std::string_view kMagic = "\x89vshvm\r\n\x1a\n";
constexpr uint64_t kVersion = 3;
constexpr size_t kChecksumSize = 4;
// These bound a sandbox's size. The others are about what one script may do.
constexpr uint64_t Limits::*kSizeLimits[] = {&Limits::memory, &Limits::fileBytes, &Limits::fileCount};

std::string checksumOf(std::string_view bytes) {
  const uint32_t sum = libdeflate_crc32(0, bytes.data(), bytes.size());
  return {static_cast<char>(sum), static_cast<char>(sum >> 8), static_cast<char>(sum >> 16),
          static_cast<char>(sum >> 24)};
}

Vector<std::string_view> commandNames(const Machine &machine) {
  Vector<std::string_view> names;
  for (const Command *command : machine.programs.commands)
    names.push_back(command->name);
  return names;
}

void saveCredentials(const Credentials &credentials, SnapshotWriter &out) {
  out.number(credentials.real.user);
  out.number(credentials.real.group);
  out.number(credentials.otherGroups().size());
  for (const AccountId group : credentials.otherGroups())
    out.number(group);
}

Credentials loadCredentials(SnapshotReader &in) {
  const auto readId = [&] { return static_cast<AccountId>(in.number(kNoAccount - 1)); };
  Credentials credentials(Owner{readId(), readId()});
  Vector<AccountId> groups(in.count());
  std::generate(groups.begin(), groups.end(), readId);
  credentials.setOtherGroups(groups);
  return credentials;
}

void saveProcess(SessionState &session, SnapshotWriter &out) {
  const Process &process = session.process();
  out.number(process.directory);
  out.number(process.umask);
  const ResourceLimits &limits = process.resourceLimits ? *process.resourceLimits : ResourceLimits();
  out.number(limits.fileBytes);
  out.number(limits.descriptors);
  out.number(limits.entries.size());
  for (const ResourceLimits::Entry &entry : limits.entries)
    for (const uint64_t number : {uint64_t{static_cast<unsigned char>(entry.letter)}, entry.soft, entry.hard})
      out.number(number);
  const std::optional<Descriptors> descriptors = describeDescriptors(session);
  out.flag(descriptors.has_value());
  if (!descriptors)
    return;
  out.number(descriptors->size());
  for (const SavedDescriptor &each : *descriptors)
    for (const uint64_t number : {static_cast<uint64_t>(each.number), static_cast<uint64_t>(each.kind), each.target,
                                  uint64_t{each.flags}, each.offset})
      out.number(number);
}

void loadProcess(SessionState &session, InodeId directory, SnapshotReader &in) {
  Process &process = session.process();
  const Inode *found = session.kernel.fileSystem.find(directory);
  // One that was removed, or was in a read-write mount, stays missing. In any other, relative paths would do harm.
  process.directory = found && found->isDirectory() ? directory : kNoDirectory;
  process.umask = in.number(0777);
  ResourceLimits &limits = *(process.resourceLimits = makeRef<ResourceLimits>());
  limits.fileBytes = in.number();
  limits.descriptors = static_cast<int>(in.number(kDescriptorLimit));
  for (size_t left = in.count(); left > 0; --left)
    limits.entries.push_back({static_cast<char>(in.number(UINT8_MAX)), in.number(), in.number()});
  if (!in.flag())
    return;
  Descriptors descriptors(in.number(kDescriptorLimit));
  for (SavedDescriptor &each : descriptors)
    each = {static_cast<int>(in.number(kDescriptorLimit - 1)),
            static_cast<SavedDescriptor::Kind>(in.number(static_cast<uint8_t>(SavedDescriptor::Kind::Copy))),
            in.number(), static_cast<OpenFlags>(in.number(2 * kOpenExclusive - 1)), in.number(INT64_MAX)};
  session.closeDescriptors();
  reopenDescriptors(session, descriptors);
}

// Such a descriptor would not lead to the file once the mount is made again.
bool hasMountedFileOpen(SessionState &session) {
  for (const SavedDescriptor &each : describeDescriptors(session).value_or(Descriptors()))
    if (const Inode *file = session.kernel.fileSystem.find(each.target);
        each.kind == SavedDescriptor::Kind::File && file && file->mount)
      return true;
  return false;
}

// What is between the mark and the checksum.
std::string_view openSnapshot(std::string_view snapshot) {
  if (!snapshot.starts_with(kMagic))
    throw SandboxError(snapshot.starts_with(kMagic.substr(0, 6)) ? "the snapshot is damaged: it was handled as text"
                                                                 : "that is not a vshvm snapshot");
  SnapshotReader::require(snapshot.size() > kMagic.size() + kChecksumSize);
  const std::string_view covered = snapshot.substr(0, snapshot.size() - kChecksumSize);
  if (checksumOf(covered) != snapshot.substr(covered.size()))
    throw SandboxError("the snapshot is damaged: its checksum does not match");
  return covered.substr(kMagic.size());
}

// Mounted and lazy files may take as much again as the limits allow the sandbox's own.
SnapshotRoom roomToReadIn(const Limits &limits, int64_t memoryUsed) {
  const uint64_t ceiling = memoryCeiling(limits.memory), used = std::max<int64_t>(memoryUsed, 0);
  return {std::min({limits.memory, limits.fileBytes, ceiling - std::min(ceiling, used)}), limits.fileCount};
}

// A session can be beyond its limits, by its reserve or by what was read in. So a snapshot that was made under the
// loader's limits, or lower ones, gets the room that it may need. That is still a bound for one that is forged.
Limits limitsToLoad(const Limits &own, bool hasSavedLimits, SnapshotReader &in) {
  Limits limits = Limits::none();
  for (uint64_t Limits::*const limit : kSizeLimits) {
    limits.*limit = own.*limit;
    if (!hasSavedLimits || in.number() > own.*limit || own.*limit == Limits::kUnlimited)
      continue;
    // Loading itself takes some memory. The files are at most the sandbox's own, and as much again that was read in.
    limits.*limit = limit == &Limits::memory ? memoryCeiling(own.*limit) / 4 * 5 : 2 * own.*limit;
  }
  return limits;
}

} // namespace

PartialSnapshot saveSnapshot(SessionState &session, std::span<const std::string> partialMounts) {
  PartialSnapshot saved;
  SnapshotWriter out;
  out.bytes = kMagic;
  out.number(kVersion);
  for (uint64_t Limits::*const limit : kSizeLimits)
    out.number(session.limits.*limit);
  // A session whose memory is full must be saved too. What this takes is in proportion to what the session holds.
  Limits unbounded = Limits::none();
  unbounded.time = session.limits.time;
  const SessionState::Interval interval(session);
  session.enterAs(false, unbounded, [&](Files &, FileSystem &files, Caller &host) {
    const Machine &machine = session.world->machine;
    SnapshotWriter body;
    const SnapshotScope scope{roomToReadIn(session.limits, machine.memoryUsed),
                              hasMountedFileOpen(session) ? std::span<const std::string>() : partialMounts};
    saved.mounts = saveFiles(files, commandNames(machine), body, scope);
    saveCredentials(session.credentials(), body);
    saveProcess(session, body);
    saveShell(session.shell(), host.now(), body);
    body.appendTo(out);
  });
  saved.bytes = std::move(out.bytes += checksumOf(out.bytes));
  return saved;
}

void loadSnapshot(SessionState &session, std::string_view snapshot) {
  SnapshotReader head(openSnapshot(snapshot));
  const uint64_t version = head.number();
  SnapshotReader::require(version > 0);
  if (version > kVersion)
    throw SandboxError("the snapshot has format " + std::to_string(version) + ", which needs a later vshvm");
  const ExecOptions options{.limits = limitsToLoad(session.limits, version > 1, head)};
  // As a call, since functions are compiled, which needs a stack of known size.
  const auto load = [&] {
    SnapshotReader in = head;
    if (version > 1)
      in.readPool();
    loadFiles(session.kernel.fileSystem, commandNames(session.world->machine), in, version > 2);
    session.setCredentials(version > 2 ? loadCredentials(in) : Credentials());
    const InodeId directory = in.number();
    loadProcess(session, directory, in);
    loadShell(session.shell(), in);
    // The number of a computed directory need not mean the same in another release.
    if (ComputedId::isOne(directory))
      session.process().files().changeDirectory(session.shell().directory.view());
    SnapshotReader::require(in.isAtEnd());
  };
  const ExecResult result = RunningCall(session, {.action = load}, options).finish();
  if (!result.limit.empty())
    throw SandboxError("cannot load the snapshot: " +
                       std::string(trim(std::string_view(result.err).substr(result.err.find(' ') + 1))));
}

} // namespace vshvm
