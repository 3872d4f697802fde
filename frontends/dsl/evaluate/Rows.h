// What a `rows` block says: how a record of the data becomes a sequence of tokens.
#pragma once

#include "frontends/dsl/evaluate/Builtins.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace eve::dsl {

/// Its dictionaries have the fields of the messages in runtime/program/program.proto.
class Rows {
public:
  /// Tokens count along `symbol`.
  Rows(Emitter &emitter, AxisAttr symbol) : symbol(symbol), emitter(emitter) {}

  Field useField(const Operand &name, bool isText, bool isOptional, int64_t limit);
  /// Each gives a scalar that only the conditions of this block can use.
  Tensor count(Field field);
  Tensor draw(Tensor probability);

  void addFilter(const Operand &condition);
  /// `condition` is none for pieces that every row has.
  void addPieces(const Operand &axis, bool areScored, const Operand &contents,
                 const Operand &condition);

  mlir::DictionaryAttr describe(double epochs) const;

  AxisAttr symbol;
  /// The axis that targets count along, once a piece is scored.
  AxisAttr classes;

private:
  struct FieldUse {
    std::string name;
    bool isText;
    Span first;
    bool isOptional = false;
    int64_t limit = INT32_MAX;
  };

  int64_t findOffset(const Operand &axis) const;
  mlir::Attribute describeCondition(const Operand &condition, bool mayDraw);

  Emitter &emitter;
  std::vector<FieldUse> fields;
  SmallVector<mlir::Attribute> filters, pieces;
  int64_t draws = 0;
};

ArrayRef<Builtin> getRowBuiltins();

} // namespace eve::dsl
