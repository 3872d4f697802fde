// The definition of a scan: one independent state after another, and one step after another.
#include "compiler/interpreter/Scan.h"

#include "compiler/interpreter/Evaluate.h"

using namespace mlir;

namespace eve::interpreter {

using Tensors = SmallVector<Tensor>;

static Tensors takeStep(Region &region, ArrayRef<Tensor> arguments) {
  DenseMap<Value, Tensor> values;
  for (auto [argument, tensor] : llvm::zip_equal(region.getArguments(), arguments))
    values[argument] = tensor;
  for (Operation &op : region.front().without_terminator()) {
    Tensors results = evaluate(&op, values);
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), results))
      values[result] = std::move(tensor);
  }
  return Tensors(llvm::map_range(getYielded(region), [&](Value v) { return values.at(v); }));
}

namespace {

/// An operand or a result, cut into the pieces that steps see.
class Pieces {
public:
  Pieces(ScanOpInterface op, Value tensor)
      : inner(intersect(axesOf(tensor), getInnerAxes(op))),
        along(intersect(axesOf(tensor), {op.getAxis(), getSavedAxis(op)})),
        order(unite(unite(getMappedAxes(op), along), inner)), elements(volume(order)) {}

  void setAll(const Tensor &tensor) { elements = tensor.read(order); }
  Tensor getAll() const { return {order, elements}; }

  /// `position` is ignored if there is only one piece for each state.
  Tensor get(int64_t state, int64_t position) const {
    return {inner, ArrayRef(elements).slice(locate(state, position), volume(inner)).vec()};
  }
  void set(int64_t state, int64_t position, const Tensor &piece) {
    llvm::copy(piece.read(inner), elements.begin() + locate(state, position));
  }

private:
  int64_t locate(int64_t state, int64_t position) const {
    return (state * volume(along) + (along.empty() ? 0 : position)) * volume(inner);
  }

  Axes inner, along, order;
  Elements elements;
};

class Scanner {
public:
  Scanner(ScanOpInterface op, const DenseMap<Value, Tensor> &values)
      : op(op), length(op.getAxis().getSize()), interval(static_cast<int64_t>(op.getInterval())),
        firstInput(op->getNumOperands() - op.getInputs().size()) {
    for (Value operand : op->getOperands())
      operands.emplace_back(op, operand).setAll(values.at(operand));
    for (Value result : op->getResults())
      results.emplace_back(op, result);
  }

  Tensors run() {
    for (int64_t index : llvm::seq(volume(getMappedAxes(op)))) {
      state = index;
      carried = read(0, op.getStates().size(), 0);
      if (auto derivative = dyn_cast<ScanGradOp>(*op))
        runBackward(derivative);
      else
        runForward();
      write(0, carried, 0);
    }
    return Tensors(llvm::map_range(results, std::mem_fn(&Pieces::getAll)));
  }

private:
  Tensors read(size_t begin, size_t end, int64_t position) const {
    Tensors pieces;
    for (size_t number : llvm::seq(begin, end))
      pieces.push_back(operands[number].get(state, position));
    return pieces;
  }

  void write(size_t first, ArrayRef<Tensor> pieces, int64_t position) {
    for (auto [number, piece] : llvm::enumerate(pieces))
      results[first + number].set(state, position, piece);
  }

  Tensors getArguments(const Tensors &replayed, int64_t position) const {
    Tensors arguments = carried;
    arguments.append(replayed);
    arguments.append(read(firstInput, operands.size(), position));
    return arguments;
  }

  void advance(const Tensors &replayed, int64_t position) {
    Tensors yielded = takeStep(op.getBodyRegion(), getArguments(replayed, position));
    write(carried.size(), ArrayRef(yielded).drop_front(carried.size()), position);
    yielded.truncate(carried.size());
    carried = std::move(yielded);
  }

  void runForward() {
    size_t saved = getSavedStates(op).size();
    for (int64_t position : llvm::seq(length)) {
      if (saved > 0 && position % interval == 0)
        write(results.size() - saved, carried, position / interval);
      advance({}, position);
    }
  }

  void runBackward(ScanGradOp derivative) {
    std::vector<Tensors> history;
    for (int64_t position : llvm::seq(length))
      history.push_back(
          position % interval == 0
              ? read(carried.size(), firstInput, position / interval)
              : takeStep(derivative.getReplayRegion(), getArguments(history.back(), position - 1)));
    for (int64_t position : llvm::reverse(llvm::seq(length)))
      advance(history[position], position);
  }

  ScanOpInterface op;
  int64_t length, interval;
  size_t firstInput;
  std::vector<Pieces> operands, results;
  /// The number of the independent state at hand, and its tensors.
  int64_t state = 0;
  Tensors carried;
};

} // namespace

Tensors evaluateScan(ScanOpInterface op, const DenseMap<Value, Tensor> &operands) {
  return Scanner(op, operands).run();
}

} // namespace eve::interpreter
