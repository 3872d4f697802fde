#include "test/support/RandomExperts.h"

using namespace mlir;

namespace eve::test {
namespace {

class Generator {
public:
  explicit Generator(TestProgram &program) : b(program), dice(program.dice) {}

  ExpertModel build() {
    Value x = b.mul(data(unite(tokens, embd)), b.parameter(embd));
    for (int64_t layers = dice.between(1, 3); layers > 0; --layers)
      x = b.add(x, mix(x));
    b.output(x);
    if (dice.percent(90))
      b.train(b.mul(x, data(tokens)));
    return {ranks, expert, ffn, tokens.back(), stacks, needsWholeStacks};
  }

private:
  Value variable(Role role, AxesRef axes) {
    Elements elements(volume(axes));
    for (double &element : elements)
      element = static_cast<float>(dice.real() / 2);
    return b.load(role, b.getF32Type(), dice.shuffled(axes), elements);
  }

  Value data(AxesRef axes) { return variable(Role::Input, axes); }

  /// Some are frozen.
  Value stack(AxesRef axes) {
    Value loaded = variable(dice.percent(10) ? Role::State : Role::Parameter, unite(axes, expert));
    stacks.insert(loaded.getDefiningOp<LoadOp>().getVariable());
    return loaded;
  }

  Value pick(Value stacked) { return GatherOp::create(b, stacked, chosen, expert); }

  Value dot(Value x, Value y, AxesRef axes) { return DotOp::create(b, x, y, Value(), axes); }

  Value matrices(AxisAttr from, AxisAttr to, AxesRef heads) {
    Axes axes = unite({from, to}, heads);
    if (heads.empty() && dice.percent(10)) {
      // The expert has experts. Its own vectors may then have no matrices to go to rows with.
      needsWholeStacks = true;
      AxisAttr inner = axis("inner", 2);
      Value all = pick(stack(unite(axes, inner)));
      return GatherOp::create(b, all, b.indices(axesOf(chosen), inner), inner);
    }
    Value stacked = stack(axes);
    if (dice.percent(10))
      penalize(stacked);
    Value weights = pick(stacked);
    if (dice.percent(15))
      weights = b.mul(b.map(Function::Tanh, weights), pick(stack(to)));
    if (AxisAttr rank = axis("rank", 2); dice.percent(15)) {
      Value down = pick(stack({from, rank}));
      weights = b.add(weights, dot(down, pick(stack({rank, to})), rank));
    }
    return weights;
  }

  void penalize(Value stacked) {
    needsWholeStacks = true;
    b.output(b.sumTo(stacked, expert));
    penalty = b.sumTo(b.mul(stacked, stacked), {});
  }

  Value linear(Value x, AxisAttr from, AxisAttr to, AxesRef heads) {
    Value y = dot(x, matrices(from, to, heads), from);
    return dice.percent(30) ? b.add(y, pick(stack(dice.percent(80) ? Axes{to} : Axes()))) : y;
  }

  /// What an expert may do between its matrices.
  Value activate(Value h, Value x) {
    h = b.map(Function::Tanh, h);
    if (dice.percent(20))
      h = b.mul(h, b.map(Function::Exp, pick(stack(ffn))));
    if (dice.percent(15)) // A gain and a matrix that all experts share.
      h = b.mul(h, b.parameter(ffn));
    if (dice.percent(15))
      h = b.add(h, dot(dot(h, b.parameter({ffn, embd}), ffn), b.parameter({embd, ffn}), embd));
    if (dice.percent(15)) {
      Value squares = b.sumTo(b.mul(h, h), subtract(axesOf(h), ffn));
      h = b.mul(h, b.map(Function::Rsqrt, b.add(squares, b.real(1))));
    }
    if (dice.percent(15)) // A second input, which may be a statistic of the rank's whole batch.
      h = b.mul(h, b.map(Function::Tanh, b.sumTo(x, dice.percent(50) ? tokens : Axes())));
    if (dice.percent(15)) {
      Value key =
          b.load(Role::Input, b.getI64Type(), {}, {interpreter::fromKey(dice.between(1, 99))});
      Value stream = createConstant(b, b.getLoc(), b.getI64Type(), 1);
      Value noise =
          RandomOp::create(b, Distribution::Uniform, key, stream, axesOf(h), ValueRange());
      h = b.select(b.map(Function::Lt, noise, b.real(0.7)), h, b.real(0));
    }
    return h;
  }

  /// Now and then all tokens choose one expert, which leaves whole ranks idle.
  Value choose(Value x) {
    AxisAttr slot = axis("slot", dice.between(1, 2));
    if (dice.percent(20)) {
      Axes axes = unite(tokens, slot);
      auto favourite = static_cast<double>(dice.between(0, expert.getSize() - 1));
      chosen = b.load(Role::Input, b.getI32Type(), axes, Elements(volume(axes), favourite));
      return data(axes);
    }
    Value scores = dot(x, b.parameter({expert, embd}), embd);
    chosen = LargestOp::create(b, scores, expert, slot);
    return b.map(Function::Sigmoid, pick(scores));
  }

  Value mix(Value x) {
    Value gates = choose(x), input = x;
    penalty = {};
    // A token may have several vectors, and the expert a head for each.
    Axes heads;
    if (AxisAttr head = axis("head", 2); dice.percent(30)) {
      input = b.mul(x, b.parameter(head));
      if (dice.percent(50))
        heads = {head};
    }
    Value h = linear(input, embd, ffn, heads);
    if (dice.percent(50))
      h = b.mul(h, linear(input, embd, ffn, heads));
    h = activate(h, x);
    Value y = b.sumTo(b.mul(gates, linear(h, ffn, embd, heads)), axesOf(x));
    if (dice.percent(15)) // A second output.
      y = b.add(y, b.sumTo(b.mul(gates, h), tokens));
    if (dice.percent(10)) {
      needsWholeStacks = true;
      y = b.add(y, b.sumTo(dot(x, stack({embd, ffn}), embd), tokens));
    }
    return b.map(Function::Tanh, penalty ? b.add(y, b.mul(penalty, b.real(0.01))) : y);
  }

  TestProgram &b;
  Dice &dice;
  int64_t ranks = dice.between(2, 3);
  Axes tokens{axis("batch", dice.between(1, 2)), axis("pos", dice.between(2, 5))};
  AxisAttr embd = axis("embd", dice.between(2, 4)), ffn = axis("ffn", dice.between(2, 5)),
           expert = axis("expert", ranks *dice.between(1, 3));
  DenseSet<StringRef> stacks;
  bool needsWholeStacks = false;
  /// Of the layer being built.
  Value chosen, penalty;
};

} // namespace

ExpertModel buildRandomExperts(TestProgram &program) { return Generator(program).build(); }

} // namespace eve::test
