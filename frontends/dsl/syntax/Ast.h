// A file as it was written. A name is the span that spells it.
#pragma once

#include "frontends/dsl/syntax/Lexer.h"

#include <memory>

namespace eve::dsl {

struct Expr;
struct Stmt;
using ExprPtr = std::unique_ptr<Expr>;
using Block = std::vector<Stmt>;

/// The kinds of block, which differ in the statements that they take.
enum class Place : uint8_t { File, Module, Function, Rows, Train };

// clang-format off
enum class Operator : uint8_t {
  Except, Arrow, Or, And, Not, Equal, Unequal, Less, LessOrEqual, Greater, GreaterOrEqual, Range,
  Join, Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Negate, Power, Prime
};
// clang-format on

namespace expr {

struct Literal {
  std::variant<std::monostate, bool, int64_t, double> value;
};

/// A string: its plain parts, and the expressions in braces between them.
struct Text {
  std::vector<std::variant<std::string, ExprPtr>> parts;
};

struct Name {};

struct Member {
  ExprPtr base;
  Span name;
};

struct Call {
  struct Argument {
    Span keyword;
    ExprPtr value;
  };
  ExprPtr callee;
  std::vector<Argument> arguments;
};

/// `base[axis = position]`, or `base[position]` with no axis.
struct Index {
  ExprPtr base, axis, position;
};

struct Unary {
  Operator op;
  ExprPtr operand;
};

struct Binary {
  Operator op;
  Span symbol;
  ExprPtr left, right;
};

/// `(a, b)` or `[a, b]`.
struct Sequence {
  std::vector<ExprPtr> elements;
};

/// `[element for variable in range]`, or `[element for range]`.
struct Repeat {
  ExprPtr element;
  Span variable;
  ExprPtr range;
};

/// `element for axis`.
struct Stack {
  ExprPtr element, axis;
};

struct If {
  ExprPtr condition, then, otherwise;
};

/// `scan axis with name: shape = start, ... { body }`. In the body, a `Return` is spelled `yield`.
struct Scan {
  struct State {
    Span name;
    ExprPtr shape, start;
  };
  Span keyword;
  ExprPtr axis;
  std::vector<State> states;
  Block body;
};

} // namespace expr

struct Expr {
  Span span;
  std::variant<expr::Literal, expr::Text, expr::Name, expr::Member, expr::Call, expr::Index,
               expr::Unary, expr::Binary, expr::Sequence, expr::Repeat, expr::Stack, expr::If,
               expr::Scan>
      node;
};

namespace stmt {

struct Import {
  /// `name = value`, or `name += value`.
  struct Override {
    Span name;
    bool adds;
    ExprPtr value;
  };
  /// A word, or a path in quotes.
  Span file;
  std::vector<Override> overrides;
};

struct Const {
  Span name;
  ExprPtr value;
  /// What follows `from`, if anything.
  ExprPtr keys;
};

struct Option {
  Span name;
  ExprPtr value, keys;
  std::string help;
};

struct Axis {
  Span name;
  ExprPtr size;
};

/// A function, a method, a module or a model.
struct Definition {
  struct Input {
    Span name;
    /// The `dst` of `src -> dst`.
    Span target;
    /// The `int` and the `[batch, pos]` of a type.
    Span element;
    ExprPtr axes;
    ExprPtr fallback;
  };
  Span name;
  bool isModule;
  std::vector<Input> inputs;
  Block body;
};

/// A `param` or a `buffer`.
struct Tensors {
  bool areTrained;
  std::vector<Span> names;
  ExprPtr shape, start;
};

/// `target = value`, or with an operator `target += value`.
struct Assign {
  ExprPtr target;
  std::optional<Operator> op;
  Span symbol;
  ExprPtr value;
};

/// `loss name += value` or `metric name += value`.
struct Tally {
  bool isLoss;
  Span name;
  ExprPtr value;
};

struct If {
  ExprPtr condition;
  Block then, otherwise;
};

struct For {
  ExprPtr target, range;
  Block body;
};

struct Check {
  ExprPtr condition, message;
};

struct Return {
  ExprPtr value;
};

/// A call that is made for its effects.
struct Run {
  ExprPtr call;
};

struct Train {
  /// The model's name, with arguments if it takes any.
  ExprPtr model;
  Block body;
};

struct Rows {
  ExprPtr axis;
  Block body;
};

struct Require {
  ExprPtr condition;
};

/// `scored axis: a, b if condition`.
struct Pieces {
  bool areScored;
  Span axis;
  ExprPtr contents, condition;
};

struct Optimize {
  ExprPtr selector, optimizer;
};

/// `wrap selector with wrapper`, with or without `as name`.
struct Wrap {
  ExprPtr selector, wrapper;
  Span name;
};

struct Freeze {
  ExprPtr selector;
};

struct Ignore {
  ExprPtr selector;
};

struct Init {
  ExprPtr selector, value;
};

struct Load {
  ExprPtr patterns, source;
};

/// `config name` or `config name = value`.
struct Config {
  Span name;
  ExprPtr value;
};

struct Shard {
  /// Each is an axis, or the factors of a compound one.
  std::vector<ExprPtr> axes;
  Span mesh;
};

} // namespace stmt

struct Stmt {
  /// Its first token.
  Span span;
  std::variant<stmt::Import, stmt::Const, stmt::Option, stmt::Axis, stmt::Definition, stmt::Tensors,
               stmt::Assign, stmt::Tally, stmt::If, stmt::For, stmt::Check, stmt::Return, stmt::Run,
               stmt::Train, stmt::Rows, stmt::Require, stmt::Pieces, stmt::Optimize, stmt::Wrap,
               stmt::Freeze, stmt::Ignore, stmt::Init, stmt::Load, stmt::Config, stmt::Shard>
      node;
};

/// `flag "typed" = "meaning" with "defaults"`, which only eve-run reads.
struct FlagRule {
  std::string typed, meaning, defaults;
};

struct File {
  /// The `##` comment that it opens with.
  std::string description;
  Block body;
  std::vector<FlagRule> flagRules;
};

/// Fails at the first mistake of syntax.
File parse(const Source &source);

} // namespace eve::dsl
