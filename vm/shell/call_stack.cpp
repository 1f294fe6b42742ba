#include "vm/shell/frame.h"

namespace vshvm {

CallStack::CallStack(Shell &shell, const CallStack &parent, bool overlaps)
    : inherited_(parent.inherited_), depth_(parent.depth_), functionDepth_(parent.functionDepth_),
      sourceDepth_(parent.sourceDepth_), shell_(shell) {
  if (!overlaps) {
    call_ = parent.call_;
    pinnedCommand_ = parent.pinnedCommand_;
    return;
  }
  startLine_ = parent.line();
  if (parent.call_) {
    inherited_ = makeRef<Sites>();
    inherited_->innermostFirst = parent.sites();
  }
}

int CallStack::line() const { return frame_ ? frame_->line() : startLine_; }

std::string_view CallStack::command() const {
  if (isCommandPinned())
    return pinnedCommand_;
  return frame_ ? frame_->command() : "";
}

std::string_view CallStack::source() const {
  if (call_)
    return call_->source.view();
  return inherited_ ? inherited_->innermostFirst[0].source.view() : shell_.settings->scriptFile.view();
}

Vector<CallSite> CallStack::sites(size_t most) const {
  Vector<CallSite> sites;
  for (const Call *call = call_; call; call = call->caller) {
    if (sites.size() == most)
      return sites;
    sites.push_back({call->name, call->source, call->site ? call->site->line() : 0});
    if (call->isFile && call->arguments.empty())
      sites.back().arguments = Vector<Value>{call->source};
    else if (shell_.is(ShellOption::ExtDebug))
      sites.back().arguments.emplace(call->arguments.begin(), call->arguments.end());
    chargeWork(16);
  }
  if (inherited_)
    sites.insert(sites.end(), inherited_->innermostFirst.begin(), inherited_->innermostFirst.end());
  else if (!shell_.settings->scriptFile.isUnset())
    sites.push_back({Value("main"), shell_.settings->scriptFile, 0});
  return sites;
}

} // namespace vshvm
