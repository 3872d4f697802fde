// The half of the parser that reads tokens and expressions.
#pragma once

#include "frontends/dsl/syntax/Ast.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace eve::dsl {

class ExpressionParser {
public:
  explicit ExpressionParser(Span text, unsigned depth = 0) : tokens(tokenize(text)), depth(depth) {}
  ExpressionParser(const ExpressionParser &) = delete;
  ExpressionParser &operator=(const ExpressionParser &) = delete;
  virtual ~ExpressionParser() = default;

protected:
  /// Only the other half of the parser can read statements.
  virtual Block parseScanBody();

  const Token &peek(size_t ahead = 0) const;
  Span take();
  bool accept(llvm::StringRef spelling);
  Span expect(llvm::StringRef spelling);
  Span expectName();
  [[noreturn]] void failExpected(const std::string &wanted) const;
  /// Whether the next token belongs to the statement so far.
  bool continuesLine() const { return !peek().startsLine || insideBrackets; }
  /// Reads items, with commas between them, up to the bracket that closes `opening`.
  void parseItems(Span opening, llvm::function_ref<void()> parseItem);
  void expectClosing(Span opening);
  /// Counts a level of the tree, whose height bounds every later recursion over it.
  void descend();

  ExprPtr parseExpression() { return parseAbove(0); }
  /// `a` or `a, b`. It stops before the comma of `, name =` if `stopsAtAssignment`.
  ExprPtr parseExpressions(bool stopsAtAssignment = false);
  /// What a `for` assigns to: `a` or `a, b`.
  ExprPtr parseLoopTarget();

  template <typename Node>
  ExprPtr finish(Span first, Node node) const {
    return std::make_unique<Expr>(first.to(tokens.list[position - 1].span), std::move(node));
  }

  Tokens tokens;
  size_t position = 0;
  unsigned depth;
  bool insideBrackets = false;

private:
  ExprPtr parseAbove(int precedence);
  ExprPtr parsePrefixed();
  ExprPtr parseSuffixes(ExprPtr base);
  ExprPtr parseCall(ExprPtr callee);
  ExprPtr parseIndex(ExprPtr base);
  ExprPtr parsePrimary();
  ExprPtr parseWord();
  ExprPtr parseNumeral();
  ExprPtr parseText();
  ExprPtr parseParentheses();
  ExprPtr parseList();
  ExprPtr parseIf();
  ExprPtr parseBranch();
  ExprPtr parseScan();
};

} // namespace eve::dsl
