// Patterns with extglob groups, matched by following every path at once. !(...) runs its inside from where it is
// entered, and then goes on from each place where the inside did not end.
#include "base/switches.h"
#include "text/pattern/syntax.h"

#include <algorithm>
#include <bit>

namespace vshvm {
namespace {

using Type = PatternToken::Type;
using StateId = uint32_t;

class AutomatonMatcher final : public PatternMatcher {
public:
  explicit AutomatonMatcher(PatternSyntax syntax) : syntax_(std::move(syntax)) {
    closers_.resize(syntax_.tokens.size());
    Vector<size_t> open;
    for (size_t i = 0; i < syntax_.tokens.size(); ++i) {
      if (syntax_.tokens[i].type == Type::Open) {
        open.push_back(i);
      } else if (syntax_.tokens[i].type == Type::Close) {
        closers_[open.back()] = i;
        open.pop_back();
      }
    }
    add({Role::Accept});
    forward_ = buildSequence(0, syntax_.tokens.size(), kAccept, false);
    backward_ = buildSequence(0, syntax_.tokens.size(), kAccept, true);
    if (takesQuickPaths() && fitsInBits())
      for (StateId id = 0; id < states_.size(); ++id)
        reachable_.push_back(reachableFrom(id));
  }

  size_t matchPrefix(std::string_view text, bool longest) const override { return bestEnd(text, 0, false, longest); }
  size_t matchSuffix(std::string_view text, bool longest) const override { return bestEnd(text, 0, true, longest); }
  Span find(std::string_view text, size_t from) const override {
    for (;; from += syntax_.after(text, from).length) {
      const size_t end = bestEnd(text, from, false, true);
      if (end != kNotFound)
        return {from, end};
      if (from == text.size())
        return {};
    }
  }

private:
  enum class Role : uint8_t { Accept, Take, Star, Fork, Negate };
  struct State {
    Role role;
    StateId next = 0, other = 0; // `other` is a fork's second way, or the inside of a negation.
    PatternToken token = {};
  };
  static constexpr StateId kAccept = 0;

  // Positions count from the end of the text when going backward.
  class Run {
  public:
    Run(const AutomatonMatcher &matcher, std::string_view text, bool backward)
        : matcher_(matcher), text_(text), backward_(backward), seenAt_(matcher.states_.size(), kNotFound) {}

    // Calls onEnd with each position where a match ends, in order, until it returns false.
    template <class OnEnd> void run(StateId start, size_t position, OnEnd onEnd) {
      checkStack();
      pending_.push_back(start);
      while (true) {
        position_ = position;
        resumeNegations();
        followPending();
        if ((seenAt_[kAccept] == position && !onEnd(position)) || position == text_.size() ||
            (waiting_.empty() && negations_.empty()))
          return;
        const PatternSyntax &syntax = matcher_.syntax_;
        const Character character =
            backward_ ? syntax.before(text_, text_.size() - position) : syntax.after(text_, position);
        take(character.code);
        position += character.length;
      }
    }

  private:
    struct Negation {
      StateId state;
      Vector<size_t> ends; // Of the inside, the nearest last.
    };

    bool atHiddenDot() const {
      const PatternFlags flags = matcher_.syntax_.flags;
      return (flags & kPatternExplicitDot) && !backward_ && position_ < text_.size() && text_[position_] == '.' &&
             (position_ == 0 || ((flags & kPatternExplicitSlash) && text_[position_ - 1] == '/'));
    }

    void take(char32_t code) {
      const bool literalOnly = atHiddenDot() || (code == '/' && (matcher_.syntax_.flags & kPatternExplicitSlash));
      for (const StateId id : waiting_) {
        const State &state = matcher_.states_[id];
        if ((!literalOnly || state.token.type == Type::Literal) && matcher_.syntax_.accepts(state.token, code))
          pending_.push_back(state.role == Role::Star ? id : state.next);
      }
      chargeWork(1 + waiting_.size() + negations_.size());
      waiting_.clear();
      if (literalOnly)
        negations_.clear();
    }

    void resume(Negation &negation) {
      if (!negation.ends.empty() && negation.ends.back() == position_)
        negation.ends.pop_back();
      else
        pending_.push_back(matcher_.states_[negation.state].next);
    }
    void resumeNegations() {
      for (Negation &negation : negations_)
        resume(negation);
    }

    void enterNegation(StateId id) {
      // One whose inside can end no more already goes on from everywhere.
      if (std::any_of(negations_.begin(), negations_.end(), [&](const Negation &other) {
            return other.state == id && other.ends.empty() && seenAt_[matcher_.states_[id].next] == position_;
          }))
        return;
      Negation negation{id, {}};
      Run(matcher_, text_, backward_).run(matcher_.states_[id].other, position_, Collect{negation.ends});
      std::reverse(negation.ends.begin(), negation.ends.end());
      resume(negation);
      negations_.push_back(std::move(negation));
    }

    void followPending() {
      while (!pending_.empty()) {
        const StateId id = pending_.back();
        pending_.pop_back();
        if (seenAt_[id] == position_)
          continue;
        seenAt_[id] = position_;
        const State &state = matcher_.states_[id];
        if (state.role == Role::Fork) {
          pending_.insert(pending_.end(), {state.next, state.other});
        } else if (state.role == Role::Take) {
          waiting_.push_back(id);
        } else if (state.role == Role::Star && !atHiddenDot()) {
          waiting_.push_back(id);
          pending_.push_back(state.next);
        } else if (state.role == Role::Negate && !atHiddenDot()) {
          enterNegation(id);
        }
      }
    }

    struct Collect {
      Vector<size_t> &ends;
      bool operator()(size_t end) const {
        ends.push_back(end);
        return true;
      }
    };

    const AutomatonMatcher &matcher_;
    std::string_view text_;
    bool backward_;
    size_t position_ = 0;
    Vector<size_t> seenAt_;
    Vector<StateId> pending_, waiting_;
    Vector<Negation> negations_;
  };

  // Most patterns are small and plain enough for a set of their states to be one word.
  using StateSet = uint64_t;
  static StateSet setOf(StateId id) { return StateSet{1} << id; }
  bool fitsInBits() const {
    const auto negates = [](const State &state) { return state.role == Role::Negate; };
    return states_.size() <= 64 && !(syntax_.flags & (kPatternExplicitDot | kPatternExplicitSlash)) &&
           std::none_of(states_.begin(), states_.end(), negates);
  }

  // Without taking a character. Forks are left out.
  StateSet reachableFrom(StateId start) const {
    StateSet found = 0, seen = 0;
    for (StateSet pending = setOf(start); pending; pending &= ~seen) {
      const auto id = static_cast<StateId>(std::countr_zero(pending));
      const State &state = states_[id];
      seen |= setOf(id);
      if (state.role == Role::Fork)
        pending |= setOf(state.next) | setOf(state.other);
      else
        found |= setOf(id);
      if (state.role == Role::Star)
        pending |= setOf(state.next);
    }
    chargeWork(std::popcount(seen));
    return found;
  }

  size_t bestEndByBits(std::string_view text, size_t position, bool backward, bool longest) const {
    size_t best = kNotFound, owed = 0;
    for (StateSet active = reachable_[backward ? backward_ : forward_]; active;) {
      if (active & setOf(kAccept))
        best = position;
      if (position == text.size() || (best != kNotFound && !longest))
        break;
      const Character character =
          backward ? syntax_.before(text, text.size() - position) : syntax_.after(text, position);
      position += character.length;
      StateSet waiting = std::exchange(active, 0) & ~setOf(kAccept);
      for (; waiting; waiting &= waiting - 1, ++owed) {
        const auto id = static_cast<StateId>(std::countr_zero(waiting));
        const State &state = states_[id];
        if (syntax_.accepts(state.token, character.code))
          active |= reachable_[state.role == Role::Star ? id : state.next];
      }
      if (owed > 1024)
        chargeWork(std::exchange(owed, 0));
    }
    chargeWork(1 + owed);
    return best;
  }

  size_t bestEnd(std::string_view text, size_t from, bool backward, bool longest) const {
    if (!reachable_.empty())
      return bestEndByBits(text, from, backward, longest);
    size_t best = kNotFound;
    Run(*this, text, backward).run(backward ? backward_ : forward_, from, [&](size_t end) {
      best = end;
      return longest;
    });
    return best;
  }

  StateId add(State state) {
    states_.push_back(state);
    return states_.size() - 1;
  }
  size_t skipItem(size_t index) const {
    return (syntax_.tokens[index].type == Type::Open ? closers_[index] : index) + 1;
  }

  StateId buildSequence(size_t begin, size_t end, StateId next, bool backward) {
    checkStack();
    Vector<size_t> items;
    for (; begin < end; begin = skipItem(begin))
      items.push_back(begin);
    if (!backward)
      std::reverse(items.begin(), items.end());
    for (const size_t item : items) {
      const PatternToken token = syntax_.tokens[item];
      next = token.type == Type::Open ? buildGroup(item, next, backward)
                                      : add({token.type == Type::Star ? Role::Star : Role::Take, next, 0, token});
    }
    return next;
  }

  StateId buildAlternatives(size_t open, StateId next, bool backward) {
    std::optional<StateId> entry;
    for (size_t begin = open + 1, index = begin; index <= closers_[open]; index = skipItem(index)) {
      if (syntax_.tokens[index].type == Type::Bar || index == closers_[open]) {
        const StateId alternative = buildSequence(begin, index, next, backward);
        entry = entry ? add({Role::Fork, *entry, alternative}) : alternative;
        begin = index + 1;
      }
    }
    return entry.value_or(next);
  }

  StateId buildGroup(size_t open, StateId next, bool backward) {
    const char32_t kind = syntax_.tokens[open].value;
    if (kind == '!')
      return add({Role::Negate, next, buildAlternatives(open, kAccept, backward)});
    if (kind == '@')
      return buildAlternatives(open, next, backward);
    const StateId fork = add({Role::Fork, next});
    const StateId inside = buildAlternatives(open, kind == '?' ? next : fork, backward);
    states_[fork].other = inside;
    return kind == '+' ? inside : fork;
  }

  PatternSyntax syntax_;
  Vector<size_t> closers_; // For each Open token, where its Close is.
  Vector<State> states_;
  Vector<StateSet> reachable_; // From each state. Empty unless it fits in bits.
  StateId forward_, backward_;
};

} // namespace

PatternMatcher *makeAutomatonMatcher(PatternSyntax syntax) { return new AutomatonMatcher(std::move(syntax)); }

} // namespace vshvm
