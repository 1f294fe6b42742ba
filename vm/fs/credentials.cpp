#include "vm/fs/credentials.h"

namespace vshvm {

void Credentials::setOtherGroups(std::span<const AccountId> ids) {
  Ref<GroupList> list;
  if (!ids.empty()) {
    chargeWork(4 * ids.size());
    list = makeRef<GroupList>();
    list->ids.assign(ids.begin(), ids.end());
    std::sort(list->ids.begin(), list->ids.end());
    list->ids.erase(std::unique(list->ids.begin(), list->ids.end()), list->ids.end());
  }
  groups_ = std::move(list);
}

} // namespace vshvm
