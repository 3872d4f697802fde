// The things that a model's text declares. The evaluator owns them all.
#pragma once

#include "frontends/dsl/evaluate/Value.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace eve::dsl {

struct Binding {
  Value value;
  Span name;
  /// Declared with a keyword, so that it cannot be assigned.
  bool isFixed = false;
  bool isUsed = false;
};

/// The names of a file, of a module, or of one call. A block has no scope of its own.
struct Scope {
  Place place;
  Scope *parent;
  /// What its private axes are named after.
  StringRef owner = {};
  /// Whose body this is the scope of.
  Instance *instance = nullptr;
  llvm::MapVector<StringRef, Binding> bindings = {};
  /// Of a file: all that it imports, directly or not. Later ones shadow earlier ones.
  std::vector<Scope *> imports = {};
};

/// The member that a module or parameter was first given to, which it is saved under.
struct Home {
  const Instance *instance = nullptr;
  StringRef member;
};

/// The axes that `src -> dst` primed because they were on both sides.
struct Priming {
  Axes plain, primed;
};

/// A module that has been made, or a bare group of members such as the `a` of `a.b = ...`.
struct Instance {
  struct Member {
    Value value;
    /// Whether it is in scope inside the module. If not, only `self.name` reaches it.
    bool isInScope;
  };

  const stmt::Definition *definition = nullptr;
  Span origin;
  llvm::MapVector<StringRef, Member> members;
  /// As the caller gave them, with no prime.
  llvm::MapVector<StringRef, Value> arguments;
  Priming priming;
  Home home;
  /// What `wrap` has put round it, innermost first. One with no home is saved as a part of it.
  std::vector<Instance *> wrappers;
  /// Such as "layers.3.attn", once the model is whole.
  std::string path;
};

/// `module for axis`: one instance, whose parameters each get the axis.
struct Stack {
  Instance *element;
  AxisAttr axis;
  Home home;
};

/// A `param` or a `buffer`.
struct Parameter {
  bool isTrained;
  /// Its dimensions on disk.
  std::vector<Axes> dimensions;
  const Expr *start;
  Scope *scope;
  /// The user's text that declared it, or that made its module.
  Span origin;
  Home home;
  /// Counts the declarations before it.
  size_t serial;

  // The rest is known once the model is whole.
  std::string path;
  std::string variable;
  /// Outermost first.
  std::vector<const Stack *> stacks;
  /// The checkpoint names of each element of the stacks.
  std::vector<std::vector<std::string>> names;
  bool isFrozen = false;

  /// Whether it has a gradient and an optimizer.
  bool learns() const { return isTrained && !isFrozen; }

  Axes getStackAxes() const;
  /// The axes of its dimensions.
  Axes getOwnAxes() const;
  /// The axes of its variable: the stacks', then its own.
  Axes getOrder() const;
  SmallVector<int64_t> getShape() const;
};

struct Option {
  StringRef name;
  /// A boolean, a whole number or a real, which is also the kind that its flag takes.
  Value initial;
  std::string help;
  Span origin;
  /// Those of a config that set its default.
  std::vector<std::string> keys = {};

  std::string getVariable() const;
};

/// A call of a module that still lacks its first argument: an optimizer's parameter, or a wrapper's
/// base.
struct Recipe {
  Closure module;
  std::vector<Operand> arguments;
  Span call;
};

} // namespace eve::dsl
