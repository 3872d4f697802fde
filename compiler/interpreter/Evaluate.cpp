// The definition of each tensor op. Each reads its operands in an order of axes that makes its
// loops plain, and says in which order it wrote its result.
#include "compiler/interpreter/Evaluate.h"

#include "compiler/interpreter/Functions.h"
#include "compiler/interpreter/Scan.h"
#include "dialects/eve/EveOps.h"
#include "dialects/eve/Random.h"

#include <numeric>

using namespace mlir;

namespace eve::interpreter {

using Results = SmallVector<Tensor>;

static Axes join(std::initializer_list<AxesRef> parts) {
  Axes axes;
  for (AxesRef part : parts)
    llvm::append_range(axes, part);
  return axes;
}

/// Piece `index` of those that have `length` elements.
static ArrayRef<double> piece(const Elements &elements, int64_t index, int64_t length) {
  return ArrayRef(elements).slice(index * length, length);
}

static double inner(ArrayRef<double> a, ArrayRef<double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Adds `factor` times `source` to piece `index` of `target`.
static void addToPiece(Elements &target, int64_t index, double factor, ArrayRef<double> source) {
  for (auto [offset, element] : llvm::enumerate(source))
    target[index * source.size() + offset] += factor * element;
}

static int64_t clampTo(AxisAttr axis, double index) {
  return std::clamp<int64_t>(static_cast<int64_t>(index), 0, axis.getSize() - 1);
}

/// The group of `row`, given one more than the last row of each.
static int64_t groupOf(int64_t row, const Elements &ends) {
  return std::upper_bound(ends.begin(), ends.end() - 1, row) - ends.begin();
}

namespace {

/// The queries, keys and values of attention, with a row for each position of each head.
struct AttentionRows {
  /// The rows of the keys that the query in `row` sees.
  auto getVisibleRows(int64_t row) const {
    int64_t length = spec.getPos().getSize(), start = row - row % length;
    int64_t window = spec.getWindow() == AttentionAttr::kNoWindow ? length : spec.getWindow();
    return llvm::seq(std::max(start, row - window + 1),
                     spec.getCausal() ? row + 1 : std::min(start + length, row + window));
  }
  double score(int64_t row, int64_t keyRow) const { return scale * inner(query(row), key(keyRow)); }
  double getLogsumexp(int64_t row) const {
    Elements scores;
    for (int64_t seen : getVisibleRows(row))
      scores.push_back(score(row, seen));
    return reduce(Reduction::LogSumExp, scores);
  }
  /// A query whose scores are all -inf attends to nothing.
  double probability(int64_t row, int64_t keyRow, double logsumexp) const {
    return std::isinf(logsumexp) && logsumexp < 0 ? 0 : std::exp(score(row, keyRow) - logsumexp);
  }

  ArrayRef<double> query(int64_t row) const { return piece(queries, row, getKeyWidth()); }
  ArrayRef<double> key(int64_t row) const { return piece(keys, row, getKeyWidth()); }
  ArrayRef<double> value(int64_t row) const { return piece(values, row, getValueWidth()); }
  int64_t getKeyWidth() const { return spec.getKeyAxis().getSize(); }
  int64_t getValueWidth() const { return spec.getValueAxis().getSize(); }

  AttentionAttr spec;
  double scale;
  Axes rows, keyOrder, valueOrder;
  Elements queries, keys, values;
};

struct Evaluator {
  const DenseMap<Value, Tensor> &tensors;

  Elements read(Value value, AxesRef order) const { return tensors.at(value).read(order); }

  Elements readAddend(Value addend, AxesRef order) const {
    return addend ? read(addend, order) : Elements(volume(order));
  }

  Tensor visit(ConstantOp op) const {
    if (elementOf(op).isInteger(64))
      return {{}, {fromKey(cast<IntegerAttr>(op.getValue()).getInt())}};
    return {{}, {getSplatValue(op).value_or(0)}};
  }

  Tensor visit(IotaOp op) const {
    Elements positions(op.getAxis().getSize());
    std::iota(positions.begin(), positions.end(), 0);
    return {op.getAxis(), positions};
  }

  Tensor visit(RandomOp op) const {
    uint64_t key = toKey(read(op.getKey(), {})[0]), stream = toKey(read(op.getStream(), {})[0]);
    AxesRef order = op.getPositions().empty() ? op.getOrder() : axesOf(op);
    std::vector<int64_t> indices(volume(order));
    if (op.getPositions().empty())
      std::iota(indices.begin(), indices.end(), 0);
    for (auto [axis, positions] : llvm::zip(op.getOrder(), op.getPositions()))
      for (auto [index, position] : llvm::zip_equal(indices, read(positions, order)))
        index = index * axis.getSize() + static_cast<int64_t>(position);
    Elements numbers;
    for (int64_t index : indices)
      numbers.push_back(op.getDistribution() == Distribution::Uniform
                            ? random::uniform(key, stream, index)
                            : random::normal(key, stream, index));
    return {order, numbers};
  }

  Tensor visit(MapOp op) const {
    AxesRef order = axesOf(op);
    auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value v) { return read(v, order); });
    Type element = elementOf(op);
    Elements result;
    for (int64_t index : llvm::seq(volume(order))) {
      auto arguments = llvm::map_to_vector(inputs, [&](const Elements &in) { return in[index]; });
      result.push_back(apply(op.getFunction(), arguments, element));
    }
    return {order, result};
  }

  Tensor visit(BroadcastOp op) const { return {axesOf(op), read(op.getInput(), axesOf(op))}; }

  Tensor visit(BoundOp op) const {
    Tensor result = tensors.at(op.getInput());
    result.bound({op.getAxis(), read(op.getExtent(), {})[0]}, getPoison(op));
    return result;
  }

  Tensor visit(ReduceOp op) const {
    Tensor terms = tensors.at(op.getInput());
    if (std::optional<Extent> extent = terms.getExtent())
      terms.bound(*extent, op.isSum() ? 0 : -INFINITY);
    Elements input = terms.read(join({axesOf(op), op.getAxes()})), result;
    for (int64_t row : llvm::seq(volume(axesOf(op))))
      result.push_back(reduce(op.getReduction(), piece(input, row, volume(op.getAxes()))));
    return {axesOf(op), result};
  }

  Tensor visit(DotOp op) const {
    AxesRef left = axesOf(op.getLhs()), right = axesOf(op.getRhs()), summed = op.getAxes();
    Axes batch = subtract(intersect(left, right), summed);
    Axes rows = subtract(left, right), columns = subtract(right, left);
    Axes order = join({batch, rows, columns});
    Elements lhs = read(op.getLhs(), join({batch, rows, summed}));
    Elements rhs = read(op.getRhs(), join({batch, columns, summed}));
    Elements result = readAddend(op.getAddend(), order);
    int64_t m = volume(rows), n = volume(columns), k = volume(summed);
    for (int64_t b : llvm::seq(volume(batch)))
      for (int64_t i : llvm::seq(m))
        for (int64_t j : llvm::seq(n))
          result[(b * m + i) * n + j] += inner(piece(lhs, b * m + i, k), piece(rhs, b * n + j, k));
    return {order, result};
  }

  Tensor visit(RegroupOp op) const {
    Axes others = subtract(axesOf(op.getInput()), op.getFrom());
    return {join({op.getTo(), others}), read(op.getInput(), join({op.getFrom(), others}))};
  }

  Results visit(UnbindOp op) const {
    AxesRef others = axesOf(op.getResult(0));
    Elements input = read(op.getInput(), join({op.getAxis(), others}));
    Results slices;
    for (int64_t position : llvm::seq(op.getAxis().getSize()))
      slices.emplace_back(others, piece(input, position, volume(others)));
    return slices;
  }

  Tensor visit(StackOp op) const {
    Axes others = subtract(axesOf(op), op.getAxis());
    Elements result;
    for (Value input : op.getInputs())
      llvm::append_range(result, read(input, others));
    return {join({op.getAxis(), others}), result};
  }

  Tensor visit(WindowOp op) const {
    Axes others = subtract(axesOf(op), op.getTo());
    Elements input = read(op.getInput(), join({op.getFrom(), others})), result;
    Elements padding(volume(others));
    for (int64_t position : llvm::seq(op.getTo().getSize())) {
      int64_t source = position + op.getOffset();
      bool exists = source >= 0 && source < op.getFrom().getSize();
      llvm::append_range(result, exists ? piece(input, source, volume(others)) : ArrayRef(padding));
    }
    return {join({op.getTo(), others}), result};
  }

  Tensor visit(ConcatOp op) const {
    Axes others = subtract(axesOf(op), op.getAxis());
    Elements result;
    for (auto [input, part] : llvm::zip_equal(op.getInputs(), op.getPartAxes()))
      llvm::append_range(result, read(input, join({part, others})));
    return {join({op.getAxis(), others}), result};
  }

  Tensor visit(GatherOp op) const {
    Axes others = subtract(axesOf(op.getInput()), op.getAxis());
    Axes picks = subtract(axesOf(op), others), order = join({picks, others});
    Elements input = read(op.getInput(), join({op.getAxis(), others})), result;
    int64_t length = volume(others);
    for (auto [offset, index] : llvm::enumerate(read(op.getIndices(), order)))
      result.push_back(piece(input, clampTo(op.getAxis(), index), length)[offset % length]);
    return {order, result};
  }

  Tensor visit(ScatterAddOp op) const {
    AxesRef picks = axesOf(op.getIndices());
    Axes others = subtract(axesOf(op), op.getAxis()), order = join({op.getAxis(), others});
    Elements result = read(op.getAddend(), order);
    Elements updates = read(op.getUpdates(), join({picks, others}));
    Elements indices = read(op.getIndices(), picks);
    for (int64_t pick : llvm::seq(volume(picks)))
      addToPiece(result, clampTo(op.getAxis(), indices[pick]), 1,
                 piece(updates, pick, volume(others)));
    return {order, result};
  }

  Tensor visit(LargestOp op) const {
    Axes others = subtract(axesOf(op), op.getSlot());
    Elements input = read(op.getInput(), join({others, op.getAxis()})), result;
    for (int64_t row : llvm::seq(volume(others))) {
      ArrayRef<double> x = piece(input, row, op.getAxis().getSize());
      auto positions = llvm::to_vector(llvm::seq<int32_t>(op.getAxis().getSize()));
      auto rank = [&](int32_t i) {
        return std::tuple(std::isnan(x[i]), std::isnan(x[i]) ? 0 : x[i], -i);
      };
      llvm::sort(positions, [&](int32_t a, int32_t b) { return rank(a) > rank(b); });
      llvm::append_range(result, ArrayRef(positions).take_front(op.getSlot().getSize()));
    }
    return {join({others, op.getSlot()}), result};
  }

  AttentionRows readAttention(auto op) const {
    AttentionAttr spec = op.getSpec();
    Axes rows = join({subtract(axesOf(op.getQuery()), spec.getNamedAxes()), spec.getPos()});
    Axes keyOrder = join({rows, spec.getKeyAxis()}), valueOrder = join({rows, spec.getValueAxis()});
    return {.spec = spec,
            .scale = op.getScale().convertToDouble(),
            .rows = rows,
            .keyOrder = keyOrder,
            .valueOrder = valueOrder,
            .queries = read(op.getQuery(), keyOrder),
            .keys = read(op.getKey(), keyOrder),
            .values = read(op.getValue(), valueOrder)};
  }

  Results visit(AttentionOp op) const {
    AttentionRows in = readAttention(op);
    Elements output(in.values.size()), logsumexp;
    for (int64_t row : llvm::seq(volume(in.rows))) {
      logsumexp.push_back(in.getLogsumexp(row));
      for (int64_t seen : in.getVisibleRows(row))
        addToPiece(output, row, in.probability(row, seen, logsumexp[row]), in.value(seen));
    }
    return {{in.valueOrder, output}, {in.rows, logsumexp}};
  }

  /// The query is read as if each position had it.
  Tensor visit(CachedAttentionOp op) const {
    AttentionRows in = readAttention(op);
    AxisAttr pos = in.spec.getPos();
    Axes order = subtract(in.valueOrder, pos);
    Elements output(volume(order));
    for (int64_t head : llvm::seq(volume(in.rows) / pos.getSize())) {
      int64_t row = head * pos.getSize() + clampTo(pos, read(op.getPosition(), {})[0]);
      double logsumexp = in.getLogsumexp(row);
      for (int64_t seen : in.getVisibleRows(row))
        addToPiece(output, head, in.probability(row, seen, logsumexp), in.value(seen));
    }
    return {order, output};
  }

  Results visit(AttentionGradOp op) const {
    AttentionRows in = readAttention(op);
    Elements logsumexp = read(op.getLogsumexp(), in.rows), delta = read(op.getDelta(), in.rows);
    Elements outputGrads = read(op.getOutputGrad(), in.valueOrder);
    Elements queryGrads(in.queries.size()), keyGrads(in.keys.size()), valueGrads(in.values.size());
    for (int64_t row : llvm::seq(volume(in.rows))) {
      ArrayRef<double> outputGrad = piece(outputGrads, row, in.getValueWidth());
      for (int64_t seen : in.getVisibleRows(row)) {
        double probability = in.probability(row, seen, logsumexp[row]);
        double scoreGrad = probability * (inner(outputGrad, in.value(seen)) - delta[row]);
        addToPiece(queryGrads, row, in.scale * scoreGrad, in.key(seen));
        addToPiece(keyGrads, seen, in.scale * scoreGrad, in.query(row));
        addToPiece(valueGrads, seen, probability, outputGrad);
      }
    }
    return {{in.keyOrder, queryGrads}, {in.keyOrder, keyGrads}, {in.valueOrder, valueGrads}};
  }

  Results visit(RouteOp op) const {
    Elements chosen = read(op.getChosen(), op.getTokens());
    Elements sources, places(chosen.size()), ends;
    for (int64_t expert : llvm::seq(op.getExpert().getSize())) {
      for (auto [token, choice] : llvm::enumerate(chosen)) {
        if (clampTo(op.getExpert(), choice) != expert)
          continue;
        places[token] = static_cast<double>(sources.size());
        sources.push_back(static_cast<double>(token));
      }
      ends.push_back(static_cast<double>(sources.size()));
    }
    return {{op.getRow(), sources}, {op.getTokens(), places}, {op.getExpert(), ends}};
  }

  /// Each position along `to` takes the position along `from` that `origins` gives it.
  Tensor permute(Value tensor, Value origins, AxesRef from, AxesRef to) const {
    Axes others = subtract(axesOf(tensor), from);
    Elements input = read(tensor, join({from, others})), result;
    for (double origin : read(origins, to))
      llvm::append_range(result, piece(input, static_cast<int64_t>(origin), volume(others)));
    return {join({to, others}), result};
  }

  Tensor visit(DispatchOp op) const {
    return permute(op.getInput(), op.getSources(), op.getTokens(), op.getRow());
  }

  Tensor visit(CombineOp op) const {
    return permute(op.getInput(), op.getPlaces(), op.getRow(), op.getTokens());
  }

  Tensor visit(GroupedDotOp op) const {
    AxesRef summed = op.getAxes();
    Axes rows = subtract(axesOf(op.getLhs()), join({op.getRow(), summed}));
    Axes columns = subtract(axesOf(op.getRhs()), join({op.getExpert(), summed}));
    Axes order = join({op.getRow(), rows, columns});
    Elements lhs = read(op.getLhs(), join({op.getRow(), rows, summed}));
    Elements rhs = read(op.getRhs(), join({op.getExpert(), columns, summed}));
    Elements ends = read(op.getEnds(), op.getExpert()), result = readAddend(op.getAddend(), order);
    int64_t m = volume(rows), n = volume(columns), k = volume(summed);
    for (int64_t row : llvm::seq(op.getRow().getSize()))
      for (int64_t i : llvm::seq(m))
        for (int64_t j : llvm::seq(n))
          result[(row * m + i) * n + j] +=
              inner(piece(lhs, row * m + i, k), piece(rhs, groupOf(row, ends) * n + j, k));
    return {order, result};
  }

  Tensor visit(GroupedOuterOp op) const {
    Axes rows = subtract(axesOf(op.getLhs()), op.getRow());
    Axes columns = subtract(axesOf(op.getRhs()), op.getRow());
    Axes order = join({op.getExpert(), rows, columns});
    Elements lhs = read(op.getLhs(), join({op.getRow(), rows}));
    Elements rhs = read(op.getRhs(), join({op.getRow(), columns}));
    Elements ends = read(op.getEnds(), op.getExpert()), result = readAddend(op.getAddend(), order);
    int64_t m = volume(rows), n = volume(columns);
    for (int64_t row : llvm::seq(static_cast<int64_t>(ends.back())))
      for (int64_t i : llvm::seq(m))
        addToPiece(result, groupOf(row, ends) * m + i, lhs[row * m + i], piece(rhs, row, n));
    return {order, result};
  }
};

} // namespace

Results evaluate(Operation *op, const DenseMap<Value, Tensor> &operands) {
  Evaluator evaluator{operands};
  Results results =
      TypeSwitch<Operation *, Results>(op)
          .Case<ConstantOp, IotaOp, RandomOp, MapOp, BroadcastOp, BoundOp, ReduceOp, DotOp,
                RegroupOp, UnbindOp, StackOp, WindowOp, ConcatOp, GatherOp, ScatterAddOp, LargestOp,
                AttentionOp, AttentionGradOp, CachedAttentionOp, RouteOp, DispatchOp, CombineOp,
                GroupedDotOp, GroupedOuterOp>(
              [&](auto typed) { return Results{evaluator.visit(typed)}; })
          .Case([&](ScanOpInterface scan) { return evaluateScan(scan, operands); })
          .DefaultUnreachable("every tensor op is listed");
  for (Value operand : op->getOperands())
    if (std::optional<Extent> extent = operands.at(operand).getExtent())
      for (auto [result, tensor] : llvm::zip_equal(op->getResults(), results))
        tensor.bound(*extent, getPoison(result));
  return results;
}

} // namespace eve::interpreter
