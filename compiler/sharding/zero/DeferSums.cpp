#include "compiler/sharding/zero/Rewrites.h"

using namespace mlir;

namespace eve::sharding {
namespace {

/// `part` summed over `group`, and then zero unless all of `conditions` hold. A partitioned norm
/// has such conditions, to count on one rank what many hold.
struct Term {
  Value part;
  Group group = Group::None;
  SmallVector<Value, 2> conditions;
};

using Terms = SmallVector<Term, 2>;

class SumDeferrer {
public:
  SumDeferrer(TensorBuilder &builder, ArrayRef<AllReduceOp> sums) : b(builder) {
    for (AllReduceOp sum : sums)
      deferred[sum] = {{sum.getInput(), sum.getGroup()}};
  }

  void visit(Operation *op) {
    if (llvm::none_of(op->getOperands(), [&](Value v) { return deferred.contains(v); }))
      return;
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    if (auto map = dyn_cast<MapOp>(op); map && axesOf(map).empty() && defer(map))
      return;
    for (OpOperand &operand : op->getOpOperands())
      if (deferred.contains(operand.get()))
        operand.set(finish(operand.get()));
  }

private:
  Terms getTerms(Value scalar) const { return deferred.lookup_or(scalar, Terms{{scalar}}); }

  bool defer(MapOp op) {
    OperandRange inputs = op.getInputs();
    Terms terms;
    if (op.getFunction() == Function::Add) {
      terms = getTerms(inputs[0]);
      for (const Term &term : getTerms(inputs[1]))
        add(terms, term);
    } else if (op.getFunction() == Function::Select && getSplatValue(inputs[2]) == 0) {
      terms = getTerms(inputs[1]);
      for (Term &term : terms)
        term.conditions.push_back(inputs[0]);
    } else {
      return false;
    }
    deferred[op] = terms;
    return true;
  }

  void add(Terms &terms, const Term &added) {
    auto *like = llvm::find_if(terms, [&](const Term &term) {
      return term.group == added.group && term.conditions == added.conditions;
    });
    if (like == terms.end())
      terms.push_back(added);
    else
      like->part = b.add(like->part, added.part);
  }

  Value finish(Value scalar) {
    Value &total = finished[scalar];
    if (total)
      return total;
    for (const Term &term : deferred.at(scalar)) {
      Value sum =
          term.group == Group::None ? term.part : AllReduceOp::create(b, term.part, term.group);
      for (Value condition : term.conditions)
        sum = b.select(condition, sum, b.real(0));
      total = total ? b.add(total, sum) : sum;
    }
    return total;
  }

  TensorBuilder &b;
  DenseMap<Value, Terms> deferred;
  DenseMap<Value, Value> finished;
};

} // namespace

void deferSums(EntryOp entry, TensorBuilder &builder, ArrayRef<AllReduceOp> sums) {
  SumDeferrer deferrer(builder, sums);
  for (Operation &op : *entry.getBody())
    deferrer.visit(&op);
}

} // namespace eve::sharding
