#include "test/support/Recurrences.h"

#include "dialects/eve/Recurrence.h"

using namespace mlir;

namespace eve::test {
namespace {

using Values = SmallVector<Value>;

struct Builder {
  TestProgram &p;
  ScanSizes sizes;
  AxisAttr pos = axis("pos", sizes.length), head = axis("head", sizes.heads);
  AxisAttr key = axis("key", sizes.keys), value = axis("value", sizes.values);

  Value dot(Value a, Value b, AxisAttr along) const {
    return DotOp::create(p, a, b, Value(), {along});
  }
  Value gate(AxesRef axes) const { return p.map(Function::Sigmoid, p.parameter(axes, 2)); }
  /// Shorter than 1 along the keys.
  Value keys(AxesRef axes) const { return p.parameter(axes, 1 / std::sqrt(sizes.keys)); }
  Recurrence open(ValueRange initial) const { return {p, p.getLoc(), pos, initial}; }

  Values deltaRule() const {
    Value decay = gate({pos, head, key}), erased = keys({pos, head, key});
    Value rate = gate({pos, head, key}), k = keys({pos, head, key}), r = keys({head, key, pos});
    Value v = p.parameter({pos, head, value});
    Recurrence scan = open(p.parameter({head, value, key}));
    Value state = scan.getStates()[0];
    Value removed = p.mul(dot(state, erased, key), p.mul(erased, rate));
    state = p.add(p.sub(p.mul(state, decay), removed), p.mul(v, k));
    return scan.close(state, dot(state, r, key), sizes.interval);
  }

  Values diagonal() const {
    Value kept = gate({pos, head, value}), x = p.parameter({pos, head, value});
    Value resets = p.map(Function::Lt, p.input(pos), p.real(-0.7));
    Recurrence scan = open(p.zeros({head, value}));
    Value state = p.add(p.mul(p.select(resets, p.real(0), scan.getStates()[0]), kept), x);
    return scan.close(state, state, sizes.interval);
  }

  /// Mamba's: all channels share the keys, and all positions the rates.
  Values selective() const {
    Value rates = p.neg(gate({value, key})), step = gate({head, pos, value});
    Value in = keys({head, pos, key}), out = keys({head, pos, key});
    Value x = p.parameter({head, pos, value});
    Recurrence scan = open(p.zeros({head, value, key}));
    Value kept = p.mul(scan.getStates()[0], p.map(Function::Exp, p.mul(step, rates)));
    Value state = p.add(kept, p.mul(p.mul(step, x), in));
    return scan.close(state, dot(state, out, key), sizes.interval);
  }

  /// States of three shapes, of which the larger read the old values of the smaller.
  Values normalized() const {
    Value k = keys({pos, head, key}), q = keys({pos, head, key});
    Value v = p.parameter({pos, head, value});
    Recurrence scan = open({p.zeros({head, key, value}), p.parameter({key, head}), p.zeros(head)});
    Value matrix = scan.getStates()[0], total = scan.getStates()[1], level = scan.getStates()[2];
    Value kept = p.map(Function::Sigmoid, p.add(total, level));
    matrix = p.add(p.mul(matrix, kept), p.mul(k, v));
    Value peak = ReduceOp::create(p, Reduction::LogSumExp, matrix, {key, value});
    Value size = dot(total, q, key);
    Value y = p.div(dot(matrix, q, key), p.add(p.mul(size, size), p.real(1)));
    return scan.close({matrix, p.add(p.mul(total, p.real(0.5)), k), p.map(Function::Tanh, peak)},
                      {y, level, k}, sizes.interval);
  }

  /// A gated unit, whose weights mix all of its state.
  Values dense() const {
    AxisAttr two = axis("two", 2), next = axis("key'", sizes.keys);
    Value weights = keys({two, next, key}), x = p.parameter({head, pos, two, key});
    Recurrence scan = open(p.parameter({head, key}));
    Value state = scan.getStates()[0];
    Value mixed = RegroupOp::create(p, dot(state, weights, key), {next}, {key});
    auto parts = UnbindOp::create(p, p.add(mixed, x), two);
    Value share = p.map(Function::Sigmoid, parts.getResult(0));
    state = p.add(state, p.mul(share, p.sub(p.map(Function::Tanh, parts.getResult(1)), state)));
    return scan.close(state, state, sizes.interval);
  }

  /// Its states trade places, and their elements move.
  Values moving() const {
    AxisAttr two = axis("two", 2), both = axis("both", sizes.keys + sizes.values);
    Value x = p.parameter({pos, head, key}), v = p.parameter({pos, head, value});
    Value places = p.indices({pos, head}, key), order = p.indices(key, key);
    Recurrence scan = open({p.parameter({head, key}), p.parameter({head, key})});
    Value first = scan.getStates()[0], second = scan.getStates()[1];
    Value shifted = p.add(WindowOp::create(p, first, key, key, -1), x);
    Value picked = GatherOp::create(p, second, order, key);
    Value joined = ConcatOp::create(p, ValueRange{first, v}, p.getArrayAttr({key, value}), both);
    Values outputs{StackOp::create(p, ValueRange{picked, x}, two), joined,
                   GatherOp::create(p, first, places, key)};
    return scan.close({second, p.mul(p.add(shifted, picked), p.real(0.4))}, outputs,
                      sizes.interval);
  }
};

template <auto kind>
Values build(TestProgram &program, const ScanSizes &sizes) {
  return (Builder{program, sizes}.*kind)();
}

} // namespace

ArrayRef<NamedRecurrence> getRecurrences() {
  static constexpr auto kAll = std::to_array<NamedRecurrence>({
      {"DeltaRule", build<&Builder::deltaRule>},
      {"Diagonal", build<&Builder::diagonal>},
      {"Selective", build<&Builder::selective>},
      {"Normalized", build<&Builder::normalized>},
      {"Dense", build<&Builder::dense>},
      {"Moving", build<&Builder::moving>},
  });
  return kAll;
}

} // namespace eve::test
