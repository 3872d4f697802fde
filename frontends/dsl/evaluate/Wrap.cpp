// `wrap`: a module keeps its members and their names, and calls of it go to its wrapper.
#include "frontends/dsl/evaluate/Evaluator.h"

#include "llvm/ADT/DenseSet.h"

namespace eve::dsl {

namespace {

/// A value that the model holds, at the place where it is saved.
struct Held {
  Value value;
  /// One for each element of the stacks that it is in.
  std::vector<std::string> names = {""};
  Axes stackAxes = {};
  Instance *holder = nullptr;
  StringRef member = {};
  bool isInList = false;

  Held extend(const Value &inner, StringRef name) const {
    Held longer = *this;
    longer.value = inner;
    for (std::string &each : longer.names)
      each += (each.empty() ? "" : ".") + name.str();
    return longer;
  }
  bool isHome(const Home &home) const { return home.instance == holder && home.member == member; }
};

} // namespace

static void addMembers(Instance &instance, const Held &place, std::deque<Held> &pending) {
  for (const auto &[name, member] : instance.members) {
    Held &held = pending.emplace_back(place.extend(member.value, name));
    held.holder = &instance;
    held.member = name;
    held.isInList = false;
  }
  for (Instance *wrapper : instance.wrappers)
    if (!wrapper->home.instance)
      addMembers(*wrapper, place, pending);
}

static Held enterElements(const Stack &stack, const Held &place) {
  Held element{{stack.element}, {}, place.stackAxes, stack.element, {}, /*isInList=*/true};
  element.stackAxes.push_back(stack.axis);
  for (const std::string &name : place.names)
    for (int64_t index = 0; index < stack.axis.getSize(); ++index)
      element.names.push_back(name + "." + std::to_string(index));
  return element;
}

/// All that can be called, but for the model itself.
static std::vector<Held> listModules(Trace &trace, Instance &model, Span blamed) {
  std::vector<Held> modules;
  llvm::DenseSet<const Instance *> seen = {&model};
  std::deque<Held> pending;
  for (addMembers(model, {}, pending); !pending.empty(); pending.pop_front()) {
    const Held &held = pending.front();
    const Value &value = held.value;
    trace.spend(blamed, std::ssize(held.names));
    if (value.is<Tuple>()) {
      for (auto [index, element] : llvm::enumerate(value.elements()))
        pending.emplace_back(held.extend(element, std::to_string(index))).isInList = true;
    } else if (value.is<Stack *>() && held.isHome(value.as<Stack *>()->home)) {
      trace.spend(blamed, std::ssize(held.names) * value.as<Stack *>()->axis.getSize());
      pending.push_back(enterElements(*value.as<Stack *>(), held));
    } else if (value.is<Instance *>() && held.isHome(value.as<Instance *>()->home) &&
               seen.insert(value.as<Instance *>()).second) {
      addMembers(*value.as<Instance *>(), held, pending);
      if (value.as<Instance *>()->members.contains("forward"))
        modules.push_back(held);
    }
  }
  return modules;
}

/// The members of a wrapper are saved beside those of its base.
static void checkNoClash(const Instance &wrapper, const Instance &base, const WrapRule &rule,
                         StringRef baseName) {
  for (const auto &[name, member] : wrapper.members) {
    auto hasName = [&](const Instance *other) {
      return (other == &base || !other->home.instance) && other->members.contains(name);
    };
    if (member.value.is<Parameter *, Instance *, Stack *, Tuple>() && !isPlain(member.value) &&
        (hasName(&base) || llvm::any_of(base.wrappers, hasName)))
      fail(rule.wrapper.span,
           "this wrapper has a member " + quote(name) + ", and so has " + quote(baseName),
           {{"'wrap ... with ... as name' saves the wrapper's members under another name"}});
  }
}

void Evaluator::applyWrapRule(const WrapRule &rule) {
  std::vector<Held> modules = listModules(trace, *model, rule.span);
  auto countPicked = [](const Selector &selector, const Held &module) -> size_t {
    return llvm::count_if(module.names, [&](auto &name) { return selector.picksModule(name); });
  };
  auto names = llvm::map_to_vector(modules, [](auto &each) { return StringRef(each.names[0]); });
  checkPicks(rule, "module", names, [&](const Selector &selector) {
    return llvm::any_of(modules, [&](const Held &each) { return countPicked(selector, each); });
  });

  for (const Held &module : modules) {
    size_t picked = countPicked(rule.selector, module);
    if (picked == 0)
      continue;
    const std::string &name = module.names.front();
    if (picked < module.names.size())
      fail(rule.span, "this picks only some elements of the stack that holds " + quote(name) +
                          ", but they are wrapped together");
    if (rule.name.source && module.isInList)
      fail(rule.name, quote(name) +
                          " is an element of a list or a stack, so nothing can be saved " +
                          "beside it; leave out 'as'");

    Instance &base = *module.value.as<Instance *>();
    size_t declaredBefore = parameters.size();
    Value made = call(rule.wrapper, {{module.value, rule.span}}, rule.wrapper.span);
    Wrapping wrapping{made.as<Instance *>(), module.names, module.stackAxes};
    if (!wrapping.wrapper->members.contains("forward"))
      fail(rule.wrapper.span,
           "a wrapper needs a 'forward' method, which is called in its base's place");
    for (Parameter &parameter : llvm::drop_begin(parameters, declaredBefore))
      wrapping.parameters.push_back(&parameter);
    if (rule.name.source)
      addMember(*module.holder, rule.name, made, /*isInScope=*/false);
    else
      checkNoClash(*wrapping.wrapper, base, rule, name);
    wrapping.inner = base.wrappers.empty() ? nullptr : base.wrappers.back();
    base.wrappers.push_back(wrapping.wrapper);
    declarations.wrappings.push_back(std::move(wrapping));
  }
}

Instance &Evaluator::findCalled(Instance &module) const {
  Instance *called = &module;
  for (Instance *wrapper : module.wrappers) {
    if (trace.isInside(wrapper) || trace.isInside(called))
      break;
    called = wrapper;
  }
  return called == &module ? module : findCalled(*called);
}

} // namespace eve::dsl
