#include "test/support/RandomProgram.h"

#include "dialects/eve/Recurrence.h"
#include "test/support/Conditioning.h"

#include "llvm/Support/PrettyStackTrace.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace eve::test {
namespace {

/// Grows a program in steps. A step builds on earlier values, and is taken back if it is too large
/// or too sensitive to rounding.
class Generator {
public:
  Generator(TestProgram &program, Smoothness smoothness)
      : b(program), dice(program.dice), conditioning(program),
        isSmooth(smoothness == Smoothness::Differentiable) {}

  void build() {
    for (int64_t count = dice.between(2, 4); count > 0; --count)
      commonAxes.push_back(newAxis(anySize()));
    while (values.empty())
      attempt(&Generator::source);
    for (int64_t steps = dice.between(1, dice.percent(25) ? 40 : 12); steps > 0; --steps)
      attempt(dice.oneOf(kSteps));
    finish();
  }

private:
  using Values = SmallVector<Value>;
  /// Gives nothing if it finds no operands that suit it.
  using Step = Values (Generator::*)();

  void attempt(Step step) {
    Block &block = *b.getBlock();
    size_t before = block.getOperations().size();
    Values results = (this->*step)();
    if (!results.empty() &&
        llvm::all_of(results, [&](Value v) { return volume(axesOf(v)) <= mostElements; }) &&
        llvm::all_of(llvm::drop_begin(block, before),
                     [&](Operation &op) { return conditioning.accept(&op); })) {
      llvm::append_range(values, results);
      if (step == &Generator::update)
        overwrite(results.front().getDefiningOp<LoadOp>(), results.back());
      return;
    }
    while (block.getOperations().size() > before)
      block.back().erase();
  }

  void finish() {
    Values trained;
    for (Value value : values) {
      if (!value.use_empty() && !dice.percent(15))
        continue;
      if (trains && dice.percent(80))
        trained.push_back(value);
      if (!llvm::is_contained(trained, value) || dice.percent(30))
        store(value);
    }
    if (trains)
      b.train(trained.empty() ? values.back() : ValueRange(trained));
  }

  /// Often to a variable that the entry also loads.
  void store(Value value) {
    for (LoadOp load : dice.shuffled(llvm::to_vector(b.getBlock()->getOps<LoadOp>())))
      if (load.getType() == value.getType() && dice.percent(50) && overwrite(load, value))
        return;
    b.output(value);
  }

  bool overwrite(LoadOp load, Value value) {
    bool isFirst = overwritten.insert(load.getVariable()).second;
    if (isFirst)
      StoreOp::create(b, value, load.getVariable());
    return isFirst;
  }

  // Axes.

  /// Mostly small, or next to a vector's width or a tile's.
  int64_t anySize() {
    if (dice.percent(50))
      return dice.between(1, 7);
    if (dice.percent(8))
      return dice.between(100, 600);
    return dice.oneOf<int64_t>({4, 8, 8, 12, 16, 16, 24, 32, 48, 64}) + dice.between(-1, 1);
  }

  /// The random first letter varies where it sorts.
  AxisAttr newAxis(int64_t size) {
    char letter = static_cast<char>(dice.between('a', 'z'));
    return axis(letter + std::to_string(axisCount++), size);
  }

  AxisAttr axisOutside(AxesRef taken) {
    Axes free = subtract(commonAxes, taken);
    return free.empty() || dice.percent(20) ? newAxis(anySize()) : dice.oneOf(free);
  }

  Axes axesOutside(AxesRef taken, int64_t count) {
    Axes axes;
    while (std::ssize(axes) < count)
      axes.push_back(axisOutside(unite(taken, axes)));
    return axes;
  }

  /// At least one, if there are any.
  Axes someAxes(AxesRef axes) {
    return axes.empty() ? Axes() : dice.shuffled(unite(dice.someOf(axes, 30), dice.oneOf(axes)));
  }

  // Operands.

  Value recent() { return dice.percent(60) ? values.back() : dice.oneOf(values); }

  Value withSomeAxis() {
    Value value = recent();
    return axesOf(value).empty() ? variable(axesOutside({}, 2)) : value;
  }

  Value variable(AxesRef axes, double scale = 1) {
    if (volume(axes) > mostElements) // The step will be taken back.
      return b.zeros(axes);
    Axes order = dice.shuffled(axes);
    if (!isSmooth && dice.percent(10)) {
      Elements tied(volume(axes));
      for (double &element : tied)
        element = static_cast<double>(dice.between(-2, 2)) / 2;
      return b.load(Role::Parameter, b.getF32Type(), order, tied);
    }
    return dice.percent(70) ? b.parameter(order, scale) : b.input(order, scale);
  }

  /// A value with some or all of `axes`, and no others.
  Value within(AxesRef axes) {
    for (Value value : dice.shuffled(values))
      if (hasAll(axes, axesOf(value)) && dice.percent(50))
        return value;
    return dice.percent(15) ? b.real(dice.real()) : variable(dice.someOf(axes, 65));
  }

  Value exactly(AxesRef axes, double scale = 1) {
    for (Value value : dice.shuffled(values))
      if (axesOf(value) == AxesRef(sorted(axes)) && dice.percent(60))
        return value;
    if (dice.percent(10))
      return b.broadcastTo(within(axes), axes);
    Value fresh = variable(axes, scale);
    return dice.percent(25) ? b.mul(fresh, within(axes)) : fresh;
  }

  Value addend(AxesRef axes) { return dice.percent(25) ? exactly(axes) : Value(); }

  Value positive(Value x) {
    Value square = b.mul(x, x);
    return b.add(square, b.real(0.5));
  }

  Value indices(AxesRef axes, AxisAttr range) {
    if (volume(axes) > mostElements)
      return b.broadcastTo(b.integer(0), axes);
    if (dice.percent(75))
      return b.indices(dice.shuffled(axes), range);
    Value size = b.real(static_cast<double>(range.getSize() % 20));
    return b.map(Function::ToInt, b.mul(exactly(axes), size));
  }

  Value condition(AxesRef axes) {
    Function compare = dice.oneOf({Function::Eq, Function::Ne, Function::Lt, Function::Le});
    if (dice.percent(25)) {
      Value first = condition(axes);
      return dice.percent(30)
                 ? b.map(Function::Not, first)
                 : b.map(dice.oneOf({Function::And, Function::Or}), first, condition(axes));
    }
    if (dice.percent(40))
      return b.map(compare, integers(axes), integers(axes));
    return b.map(compare, within(axes), within(axes));
  }

  Value integers(AxesRef axes) {
    switch (dice.between(axes.empty() ? 1 : 0, 5)) {
    case 0:
      return IotaOp::create(b, dice.oneOf(axes));
    case 1:
      return b.integer(dice.between(-3, 5));
    case 2:
      return b.map(dice.oneOf({Function::Neg, Function::Abs}), integers(axes));
    case 3:
      return b.map(
          dice.oneOf({Function::Add, Function::Sub, Function::Mul, Function::Max, Function::Min}),
          integers(axes), integers(axes));
    default:
      return indices(dice.someOf(axes), axis("range", 5));
    }
  }

  static double inverseRoot(AxesRef axes) { return 1 / std::sqrt(volume(axes)); }

  // Steps.

  Values source() { return {variable(axesOutside({}, dice.between(1, 3)))}; }

  /// Overwrites a variable with a function of itself, whose old value later steps may still read.
  Values update() {
    Value old = dice.percent(50) ? variable(axesOf(recent())) : dice.oneOf(values);
    if (!old.getDefiningOp<LoadOp>() || axesOf(old).empty())
      return {};
    Axes axes = dice.shuffled(axesOf(old));
    AxisAttr along = axes.front();
    Value moved = old;
    switch (dice.between(0, 5)) {
    case 0:
      moved = WindowOp::create(b, old, along, along, dice.between(-2, 2));
      break;
    case 1:
      moved = GatherOp::create(b, old, indices(dice.someOf(axes, 70), along), along);
      break;
    case 2:
      moved = RegroupOp::create(b, old, axes, dice.shuffled(axes));
      break;
    case 3:
      moved = ReduceOp::create(b, Reduction::Max, old, someAxes(axes));
      break;
    case 4:
      moved =
          UnbindOp::create(b, WindowOp::create(b, old, along, axis("one", 1), along.getSize() / 2),
                           axis("one", 1))
              .getResult(0);
      break;
    default:
      moved = within(axes);
    }
    return {old, b.add(b.mul(old, b.real(0.5)), moved)};
  }

  Values noise() {
    Value key = b.load(Role::Input, b.getI64Type(), {},
                       {interpreter::fromKey(static_cast<int64_t>(dice.bits()))});
    Value stream = ConstantOp::create(b, b.getI64IntegerAttr(static_cast<int64_t>(dice.bits())));
    Value x = recent();
    return {b.mul(x, RandomOp::create(b, dice.oneOf({Distribution::Uniform, Distribution::Normal}),
                                      key, stream, dice.someOf(axesOf(x), 85), {}))};
  }

  Values unary() {
    if (dice.percent(25))
      return {
          b.map(dice.oneOf({Function::Log, Function::Sqrt, Function::Rsqrt}), positive(recent()))};
    Function function =
        dice.oneOf({Function::Copy, Function::StopGradient, Function::Neg, Function::Abs,
                    Function::Floor, Function::Exp, Function::Sin, Function::Cos, Function::Tanh,
                    Function::Erf, Function::Sigmoid, Function::Softplus});
    return isSmooth && function == Function::StopGradient ? Values()
                                                          : Values{b.map(function, recent())};
  }

  Values binary() {
    Value x = recent(), y = dice.percent(80) ? within(axesOf(x)) : dice.oneOf(values);
    if (dice.percent(50))
      std::swap(x, y);
    if (dice.percent(12))
      return {b.div(x, positive(y))};
    if (dice.percent(6))
      return {b.map(Function::Pow, positive(x), b.map(Function::Tanh, y))};
    if (dice.percent(6))
      return {b.map(Function::Pow, x, b.real(static_cast<double>(dice.between(0, 5))))};
    return {b.map(dice.oneOf({Function::Add, Function::Add, Function::Sub, Function::Mul,
                              Function::Mul, Function::Max, Function::Min}),
                  x, y)};
  }

  Values logic() {
    Value x = recent();
    if (dice.percent(60))
      return {b.select(condition(axesOf(x)), x, within(axesOf(x)))};
    Value whole = dice.percent(50) ? integers(axesOf(x)) : condition(axesOf(x));
    // Integers and truths go through views and memory too.
    if (!axesOf(whole).empty() && dice.percent(40))
      whole = dice.percent(50) ? shift(whole) : lookUp(whole);
    return {b.add(x, b.map(Function::ToFloat, whole))};
  }

  Values broadcast() {
    Value x = recent();
    return {BroadcastOp::create(b, x, axesOutside(axesOf(x), dice.between(1, 2)))};
  }

  Values reduce() {
    Value x = recent();
    Axes axes = someAxes(axesOf(x));
    Reduction reduction = dice.oneOf({Reduction::Sum, Reduction::Max, Reduction::LogSumExp});
    Value y = ReduceOp::create(b, reduction, x, axes);
    if (reduction == Reduction::Sum && volume(axes) > 16)
      y = b.mul(y, b.real(inverseRoot(axes)));
    // As norms and softmax do, use the result on the row that it came from.
    return dice.percent(50) ? Values{y} : Values{y, b.sub(x, y)};
  }

  Values dot() {
    Value x = recent();
    Axes summed = dice.percent(5) ? Axes() : someAxes(axesOf(x));
    Axes shared = unite(summed, dice.someOf(axesOf(x), 15));
    Axes columns = axesOutside(axesOf(x), dice.oneOf({0, 1, 1, 1, 1, 2}));
    Value y = exactly(unite(shared, columns), inverseRoot(summed));
    Axes result = unite(subtract(axesOf(x), summed), columns);
    if (dice.percent(30))
      std::swap(x, y);
    Value product = DotOp::create(b, x, y, addend(result), summed);
    return {dice.percent(20) ? b.add(exactly(result), product) : product};
  }

  /// Rounds only variables, which both sides know exactly, so that both round the same way.
  Values rounded() {
    if (isSmooth)
      return {};
    Function rounding = dice.oneOf({Function::RoundBF16, Function::RoundF16});
    Value x = b.map(rounding, variable(axesOf(withSomeAxis())));
    Axes summed = someAxes(axesOf(x));
    Value y = b.map(rounding, variable(unite(summed, axisOutside(axesOf(x))), inverseRoot(summed)));
    return {x, DotOp::create(b, x, y, Value(), summed)};
  }

  Values regroup() {
    Value x = withSomeAxis();
    Axes from = someAxes(axesOf(x)), to;
    int64_t size = volume(from);
    // Exchanging two axes' names is how a program transposes.
    if (dice.percent(25))
      return {RegroupOp::create(b, x, from, dice.shuffled(from))};
    auto factors = llvm::filter_to_vector(llvm::seq_inclusive<int64_t>(1, size),
                                          [&](int64_t factor) { return size % factor == 0; });
    if (dice.percent(60))
      to.push_back(newAxis(dice.oneOf(factors)));
    to.push_back(newAxis(size / volume(to)));
    return {RegroupOp::create(b, x, from, to)};
  }

  Values unbind() {
    Value x = withSomeAxis();
    AxisAttr along = dice.oneOf(axesOf(x));
    if (along.getSize() > 4)
      return {};
    return dice.someOf(Values(UnbindOp::create(b, x, along).getResults()), 80);
  }

  Values stack() {
    Values inputs{recent()};
    for (int64_t count = dice.between(0, 3); count > 0; --count)
      inputs.push_back(exactly(axesOf(inputs.front())));
    return {StackOp::create(b, dice.shuffled(inputs), newAxis(std::ssize(inputs)))};
  }

  Value shift(Value x) {
    AxisAttr from = dice.oneOf(axesOf(x));
    if (dice.percent(40))
      return WindowOp::create(b, x, from, from, dice.between(-2, 2));
    if (dice.percent(50)) {
      AxisAttr to = newAxis(dice.between(1, from.getSize()));
      return WindowOp::create(b, x, from, to, dice.between(0, from.getSize() - to.getSize()));
    }
    AxisAttr to = axisOutside(axesOf(x));
    return WindowOp::create(b, x, from, to, dice.between(-to.getSize(), from.getSize()));
  }

  Values window() { return {shift(withSomeAxis())}; }

  Values concat() {
    Values inputs{withSomeAxis()};
    Axes parts{dice.oneOf(axesOf(inputs.front()))};
    Axes others = subtract(axesOf(inputs.front()), parts);
    int64_t length = parts.front().getSize();
    for (int64_t count = dice.between(0, 2); count > 0; --count) {
      parts.push_back(axisOutside(others));
      inputs.push_back(exactly(unite(others, parts.back())));
      length += parts.back().getSize();
    }
    ArrayAttr list = b.getArrayAttr(SmallVector<Attribute>(parts.begin(), parts.end()));
    return {ConcatOp::create(b, inputs, list, newAxis(length))};
  }

  Value lookUp(Value x) {
    AxisAttr along = dice.oneOf(axesOf(x));
    Axes shared = dice.percent(50) ? Axes() : dice.someOf(axesOf(x), 70);
    Axes picks = unite(shared, axesOutside(axesOf(x), dice.between(0, shared.empty() ? 2 : 1)));
    return GatherOp::create(b, x, indices(picks, along), along);
  }

  Values gather() { return {lookUp(withSomeAxis())}; }

  Values scatterAdd() {
    Value updates = recent();
    Axes picks = someAxes(axesOf(updates)), others = subtract(axesOf(updates), picks);
    AxisAttr along = axisOutside(others);
    Axes axes = unite(others, along);
    Value table = dice.percent(50) ? b.zeros(axes) : exactly(axes);
    return {ScatterAddOp::create(b, table, indices(picks, along), updates, along)};
  }

  Value choose(Value scores, AxisAttr along) {
    return LargestOp::create(b, scores, along,
                             newAxis(dice.between(1, std::min<int64_t>(along.getSize(), 3))));
  }

  Values largest() {
    Value x = withSomeAxis();
    AxisAttr along = dice.oneOf(axesOf(x));
    return {GatherOp::create(b, x, choose(x, along), along)};
  }

  Values attention() {
    Value query = recent();
    if (axesOf(query).size() < 2)
      query = variable(axesOutside({}, 3));
    Axes axes = dice.shuffled(axesOf(query));
    AxisAttr pos = axes.pop_back_val(), keyAxis = axes.pop_back_val();
    AxisAttr valueAxis = dice.percent(70) ? keyAxis : axisOutside(axesOf(query));
    if (volume(axes) * pos.getSize() * pos.getSize() > 10 * mostElements)
      return {};
    Value key = exactly(unite(dice.someOf(axes, 75), {pos, keyAxis}));
    Value value = exactly(unite(dice.someOf(axes, 75), {pos, valueAxis}));
    int64_t window = dice.percent(30) ? dice.between(1, pos.getSize() + 1) : 0;
    auto spec =
        AttentionAttr::get(b.getContext(), pos, keyAxis, valueAxis, dice.percent(60), window);
    auto op = AttentionOp::create(b, query, key, value, spec, APFloat(inverseRoot(keyAxis)));
    return dice.percent(25) ? Values(op.getResults()) : Values{op.getOutput()};
  }

  /// A few ops of any kind that a scan can hold, on `state`.
  Value growStep(Value state, AxisAttr pos) {
    Value x = state;
    for (int64_t count = dice.between(1, 4); count > 0; --count) {
      Axes own = subtract(axesOf(x), pos);
      int64_t kind = dice.between(0, own.empty() ? 2 : 6);
      if (kind == 0) {
        x = b.map(dice.oneOf({Function::Tanh, Function::Sigmoid, Function::Neg}), x);
      } else if (kind == 1) {
        x = b.map(dice.oneOf({Function::Add, Function::Sub, Function::Mul}), x, within(axesOf(x)));
      } else if (kind == 2) {
        x = b.select(condition(dice.someOf(axesOf(x))), x, state);
      } else if (kind == 3) {
        AxisAttr along = dice.oneOf(own);
        x = WindowOp::create(b, x, along, along, dice.between(-2, 2));
      } else if (kind == 4) {
        x = RegroupOp::create(b, x, own, dice.shuffled(own));
      } else {
        Axes summed = someAxes(own);
        Value total = ReduceOp::create(b, kind == 5 ? Reduction::Sum : Reduction::LogSumExp,
                                       b.mul(x, within(axesOf(x))), summed);
        total = b.mul(total, b.real(1 / static_cast<double>(volume(summed))));
        x = b.sub(x, b.mul(total, exactly(unite(summed, dice.someOf(axesOf(x))))));
      }
    }
    return x;
  }

  Values scan() {
    Value x = withSomeAxis();
    AxisAttr pos = dice.oneOf(axesOf(x));
    Axes axes = unite(subtract(axesOf(x), pos), axesOutside(axesOf(x), dice.between(0, 1)));
    // The interpreter takes one state and one step at a time.
    if (volume(axes) * pos.getSize() > 1500)
      return {};
    Values initial{dice.percent(50) ? b.zeros(axes) : exactly(axes)}, next;
    if (dice.percent(30))
      initial.push_back(exactly(dice.someOf(axes)));
    Recurrence recurrence(b, b.getLoc(), pos, initial);
    for (Value state : recurrence.getStates())
      next.push_back(b.mul(b.map(Function::Tanh, growStep(state, pos)), b.real(0.5)));
    next.front() = b.add(next.front(), b.mul(x, recurrence.getStates().back()));
    next.front() = b.map(Function::Tanh, b.add(next.front(), x));
    Value output = b.sumTo(next.front(), unite(dice.someOf(axes, 70), pos));
    return dice.someOf(recurrence.close(next, output, dice.between(0, 5)), 80);
  }

  /// As the frontend writes a call of experts.
  Values experts() {
    Value x = recent();
    if (axesOf(x).size() < 2)
      x = variable(axesOutside({}, 3));
    Axes tokens = dice.shuffled(axesOf(x));
    AxisAttr embd = tokens.pop_back_val(), expert = newAxis(dice.between(1, 6));
    AxisAttr ffn = axisOutside(axesOf(x));
    if (tokens.size() > 1 && dice.percent(20))
      tokens.pop_back(); // Each token then has several vectors.
    Value chosen =
        dice.percent(70) ? choose(exactly(unite(tokens, expert)), expert) : indices(tokens, expert);
    auto weights = [&](AxesRef axes, double scale) -> Value {
      return GatherOp::create(b, variable(unite(axes, expert), scale), chosen, expert);
    };
    Value y = DotOp::create(b, x, weights({embd, ffn}, inverseRoot(embd)), Value(), {embd});
    if (dice.percent(40))
      y = b.add(y, weights(ffn, 1));
    if (dice.percent(70))
      y = DotOp::create(b, b.map(Function::Tanh, y), weights({ffn, embd}, inverseRoot(ffn)),
                        Value(), {ffn});
    return {b.sumTo(b.mul(exactly(axesOf(chosen)), y), unite(axesOf(x), ffn))};
  }

  /// As `-eve-dispatch-experts` leaves one.
  Values routed() {
    Value x = withSomeAxis();
    Axes tokens = someAxes(axesOf(x)), inner = subtract(axesOf(x), tokens);
    AxisAttr row = newAxis(volume(tokens)), expert = newAxis(dice.between(1, 5));
    auto route = RouteOp::create(b, indices(tokens, expert), tokens, row, expert);
    Value rows = DispatchOp::create(b, x, route.getSources(), route.getPlaces(), tokens, row);
    Axes columns = axesOutside(axesOf(x), dice.oneOf({0, 1, 1, 1, 2}));
    if (dice.percent(30)) {
      Value other = exactly(unite(columns, row), inverseRoot(row));
      return {GroupedOuterOp::create(b, rows, other, route.getEnds(),
                                     addend(unite(unite(inner, columns), expert)), row)};
    }
    Axes summed = someAxes(inner);
    Value stack = exactly(unite(unite(summed, columns), expert), inverseRoot(summed));
    rows = GroupedDotOp::create(b, rows, stack, route.getEnds(),
                                addend(unite(unite(subtract(inner, summed), columns), row)), summed,
                                row);
    return {CombineOp::create(b, rows, route.getSources(), route.getPlaces(), tokens, row)};
  }

  Values crossEntropy() {
    Value x = withSomeAxis();
    AxisAttr embd = dice.oneOf(axesOf(x)), vocab = newAxis(2 * embd.getSize() + anySize());
    Value head = variable({vocab, embd}, inverseRoot(embd));
    Value logits = DotOp::create(b, b.map(Function::Tanh, x), head, Value(), {embd});
    if (dice.percent(30))
      logits = b.map(Function::Tanh, b.add(logits, within(axesOf(logits))));
    Value total = ReduceOp::create(b, Reduction::LogSumExp, logits, {vocab});
    return {b.sub(total, GatherOp::create(b, logits, indices(axesOf(total), vocab), vocab))};
  }

  static constexpr std::array kSteps = {
      &Generator::source,       &Generator::noise,     &Generator::unary,   &Generator::unary,
      &Generator::binary,       &Generator::binary,    &Generator::binary,  &Generator::logic,
      &Generator::broadcast,    &Generator::reduce,    &Generator::reduce,  &Generator::dot,
      &Generator::dot,          &Generator::regroup,   &Generator::rounded, &Generator::regroup,
      &Generator::rounded,      &Generator::unbind,    &Generator::unbind,  &Generator::stack,
      &Generator::window,       &Generator::concat,    &Generator::gather,  &Generator::scatterAdd,
      &Generator::largest,      &Generator::attention, &Generator::experts, &Generator::routed,
      &Generator::crossEntropy, &Generator::scan,      &Generator::update,  &Generator::update};

  TestProgram &b;
  Dice &dice;
  Conditioning conditioning;
  bool isSmooth;
  bool trains = dice.percent(70) || isSmooth;
  /// A few programs are large enough for kernels to split into tasks.
  int64_t mostElements = dice.percent(20) ? 60'000 : 6'000;
  int axisCount = 0;
  /// Most tensors draw on these, so that they meet.
  Axes commonAxes;
  /// The f32 values that later steps may use.
  Values values;
  DenseSet<StringRef> overwritten;
};

} // namespace

void buildRandomProgram(TestProgram &program, Smoothness smoothness) {
  Generator(program, smoothness).build();
}

int64_t getChunkBytes(const TestProgram &program, int64_t pieces) {
  int64_t elements = 1;
  program.getModule().walk([&](DotOp dot) { elements = std::max(elements, volume(axesOf(dot))); });
  return llvm::divideCeilSigned(elements, pieces) * static_cast<int64_t>(sizeof(float));
}

void forRandomPrograms(int64_t count, Smoothness smoothness,
                       function_ref<void(TestProgram &)> check) {
  forPrograms(count, [&](TestProgram &program) { buildRandomProgram(program, smoothness); }, check);
}

void forPrograms(int64_t count, function_ref<void(TestProgram &)> build,
                 function_ref<void(TestProgram &)> check) {
  llvm::EnablePrettyStackTrace();
  int64_t first = 0, end = count;
  if (const char *seeds = std::getenv("EVE_TEST_SEEDS")) {
    auto [from, to] = StringRef(seeds).split("..");
    ASSERT_FALSE(from.getAsInteger(10, first) || (!to.empty() && to.getAsInteger(10, end)))
        << "EVE_TEST_SEEDS must be SEED or FIRST..END, not '" << seeds << "'";
    if (to.empty())
      end = first + 1;
  }
  for (int64_t seed = first; seed < end; ++seed) {
    TestProgram program(seed);
    build(program);
    std::string report = llvm::formatv("EVE_TEST_SEEDS={0}\n{1}", seed, program.getText());
    SCOPED_TRACE(report);
    llvm::PrettyStackTraceString onCrash(report.c_str());
    check(program);
  }
}

} // namespace eve::test
