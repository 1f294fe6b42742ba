#include "coreutils/network/file_uses.h"

#include "vm/kernel/kernel.h"
#include "vm/kernel/process_facts.h"

#include <algorithm>

namespace vshvm {

Vector<FileUse> listFileUses(Process &proc) {
  letJobsSettle(proc);
  Vector<FileUse> uses;
  FileSystem &files = proc.kernel().fileSystem;
  for (const Process *process : proc.kernel().processes.all()) {
    if (!mayLookInto(proc, *process))
      continue;
    const auto add = [&](String descriptor, char access, const Stat &file) {
      chargeWork(16);
      uses.push_back({processNameOf(*process), process->pid(), process->credentials.real.user, std::move(descriptor),
                      access, file});
    };
    if (files.find(process->directory))
      add("cwd", ' ', files.stat(process->directory));
    else if (const Result<Stat> computed = Files(files, proc).at(process->directory).statWithoutSize("."))
      add("cwd", ' ', *computed);
    add("rtd", ' ', files.stat(kRootInode));
    for (const int number : process->openDescriptors()) {
      if (process == &proc && number > kStderr) // The real lsof closes what it inherits.
        continue;
      const OpenFile &file = *process->descriptor(number);
      const char writing = file.canRead() ? 'u' : 'w';
      add(concat(number), file.canWrite() ? writing : 'r', file.stat());
      if (const auto *socket = dynamic_cast<const Socket *>(&file)) {
        uses.back().socket.emplace(*socket);
        uses.back().socketFile = socket->fileId();
      }
    }
  }
  std::stable_sort(uses.begin(), uses.end(), [](const FileUse &a, const FileUse &b) { return a.pid < b.pid; });
  return uses;
}

} // namespace vshvm
