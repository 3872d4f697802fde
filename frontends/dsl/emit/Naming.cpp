#include "frontends/dsl/emit/Naming.h"

#include "frontends/dsl/evaluate/Convert.h"

namespace eve::dsl {

namespace {

/// The way from the root to a member.
struct Path {
  /// With no numbers for the stacks.
  std::string text;
  /// With them: one name for each element of the stacks.
  std::vector<std::string> names = {""};
  std::vector<const Stack *> stacks = {};
  std::vector<const Instance *> instances = {};

  Path operator/(StringRef name) const {
    Path longer = *this;
    for (std::string &each :
         llvm::concat<std::string>(longer.names, llvm::MutableArrayRef(longer.text)))
      each += (each.empty() ? "" : ".") + name.str();
    return longer;
  }
};

class Namer {
public:
  explicit Namer(Trace &trace) : trace(trace) {}

  /// Homes come first, so that a tied parameter is saved under the name that declared it.
  std::vector<Parameter *> run(Instance &root, const Path &path) {
    visit(root, path);
    followsTies = true;
    visit(root, path);
    return found;
  }

private:
  void visit(Instance &instance, Path path) {
    constexpr size_t kDeepest = 100;
    if (llvm::is_contained(path.instances, &instance))
      trace.fail(instance.origin, "this module holds itself, as " + quote(path.text));
    if (path.instances.size() > kDeepest)
      trace.fail(instance.origin,
                 "modules are nested more than " + std::to_string(kDeepest) + " deep");
    path.instances.push_back(&instance);
    if (instance.path.empty())
      instance.path = path.text;
    if (instance.definition)
      origin = instance.origin;
    for (const auto &[name, member] : instance.members)
      visit(member.value, {&instance, name}, path / name);
    for (Instance *wrapper : instance.wrappers)
      if (!wrapper->home.instance)
        visit(*wrapper, path);
  }

  void visit(const Value &value, Home holder, const Path &path) {
    trace.spend(origin, std::ssize(path.names));
    auto follows = [&](const auto *held) {
      return followsTies ||
             (held->home.instance == holder.instance && held->home.member == holder.member);
    };
    if (value.is<Tuple>()) {
      for (auto [index, element] : llvm::enumerate(value.elements()))
        visit(element, holder, path / std::to_string(index));
    } else if (value.is<Instance *>() && follows(value.as<Instance *>())) {
      visit(*value.as<Instance *>(), path);
    } else if (value.is<Stack *>() && follows(value.as<Stack *>())) {
      visit(*value.as<Stack *>(), path);
    } else if (value.is<Parameter *>() && follows(value.as<Parameter *>())) {
      visit(*value.as<Parameter *>(), path);
    }
  }

  void visit(const Stack &stack, const Path &path) {
    trace.spend(stack.element->origin, std::ssize(path.names) * stack.axis.getSize());
    Path inner{path.text, {}, path.stacks, path.instances};
    inner.stacks.push_back(&stack);
    for (const std::string &name : path.names)
      for (int64_t index = 0; index < stack.axis.getSize(); ++index)
        inner.names.push_back(name + "." + std::to_string(index));
    visit(*stack.element, inner);
  }

  void visit(Parameter &parameter, const Path &path) {
    if (parameter.path.empty()) {
      parameter.path = path.text;
      parameter.stacks = path.stacks;
      parameter.names.resize(path.names.size());
      checkAxes(parameter);
      found.push_back(&parameter);
    }
    if (!parameter.variable.empty())
      return; // An optimizer that keeps its parameter as a member gives it no new name.
    if (!parameter.stacks.empty() && parameter.stacks != path.stacks)
      return;
    for (auto [index, name] : llvm::enumerate(path.names)) {
      std::vector<std::string> &names = parameter.names[parameter.stacks.empty() ? 0 : index];
      if (names.empty() || (followsTies && names.front() != name))
        names.push_back(name);
    }
  }

  void checkAxes(const Parameter &parameter) const {
    constexpr int64_t kMostElements = int64_t(1) << 40;
    Axes order = parameter.getOrder();
    for (AxisAttr axis : parameter.getStackAxes())
      if (llvm::count(order, axis) > 1)
        trace.fail(parameter.origin, quote(parameter.path) + " is in a stack along " +
                                         nameAxes(axis) + ", so it cannot have that axis itself");
    checkVolume(trace, parameter.origin, order);
    if (volume(order) > kMostElements)
      trace.fail(parameter.origin, quote(parameter.path) +
                                       " is too large for any machine: it has " + describe(order));
  }

  Trace &trace;
  Span origin;
  bool followsTies = false;
  std::vector<Parameter *> found;
};

} // namespace

std::vector<Parameter *> nameModel(Trace &trace, Instance &model) {
  std::vector<Parameter *> parameters = Namer(trace).run(model, {});
  for (Parameter *parameter : parameters) {
    // Keeps clear of the entries and of the program's other variables.
    auto [first, rest] = StringRef(parameter->path).split('.');
    bool mayClash =
        rest.empty() || llvm::is_contained<StringRef>(
                            {"grad", "input", "optimizer", "option", "output", "self"}, first);
    parameter->variable = (mayClash ? "self." : "") + parameter->path;
  }
  model.path = model.definition->name.text();
  return parameters;
}

std::vector<Parameter *> nameOptimizer(Trace &trace, Instance &optimizer,
                                       const Parameter &parameter) {
  std::vector<Parameter *> buffers =
      Namer(trace).run(optimizer, {"optimizer." + parameter.variable, {""}, parameter.stacks});
  for (Parameter *buffer : buffers) {
    if (buffer->isTrained)
      trace.fail(buffer->origin, "an optimizer keeps its state in a 'buffer', not a 'param'");
    buffer->variable = buffer->path;
    buffer->names.clear();
  }
  return buffers;
}

} // namespace eve::dsl
