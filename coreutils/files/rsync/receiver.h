#pragma once

#include "coreutils/files/rsync/report.h"

namespace vshvm::rsync {

// Brings the destination into line with the list.
void receive(Process &proc, const Options &options, const FileList &list, Filters &filters, Report &report,
             std::string_view destination);

} // namespace vshvm::rsync
