#include "compiler/cpu/Tiles.h"

using namespace mlir;

namespace eve::cpu {

/// The steps along the depth that one round of a tile's loop takes.
constexpr int64_t kUnrolled = 4;

Destination Destination::from(Expr row, Expr column) const {
  Expr offset = row * down + column;
  return {result + offset, addend + offset, down, hasAddend};
}

Upcoming Upcoming::of(Matrix matrix, Expr rows, Expr columns) {
  if (matrix.isRowMajor())
    return {matrix.start, matrix.down, rows, columns};
  return {matrix.start, matrix.across, columns, rows};
}

namespace {

/// How the operands lie. Each has code of its own, in which the strides that it fixes are
/// constants.
enum class Form : uint8_t { InCache, Rows, Strips };

/// The operands of a product, as the arguments and parameters of a generated function.
struct Product {
  Form form;
  Extents size;
  Matrix lhs;
  /// From one tile's rows of `lhs` to the next's.
  Expr nextStrip;
  Panels rhs;
  Destination to;
  Upcoming upcoming;

  void call(Library &library, const Twine &name,
            function_ref<void(Emitter &, const Product &)> body) const {
    constexpr std::array kNames{"in_cache", "rows", "strips"};
    library.call(
        *lhs.start.getEmitter(), name + "_" + kNames[llvm::to_underlying(form)],
        {size.rows, size.columns, size.depth, lhs.start, lhs.down, lhs.across, nextStrip, rhs.start,
         rhs.down, rhs.nextPanel, to.result, to.addend, to.down, to.hasAddend, upcoming.start,
         upcoming.stride, upcoming.count, upcoming.words},
        [&](Emitter &e, Exprs p) {
          bool isPacked = form != Form::InCache;
          body(e, {form,
                   {p[0], p[1], p[2]},
                   {p[3], form == Form::Strips ? lhs.down : p[4], isPacked ? lhs.across : p[5]},
                   p[6],
                   {p[7], isPacked ? rhs.down : p[8], p[9]},
                   {p[10], p[11], p[12], p[13]},
                   {p[14], p[15], p[16], p[17]}});
        });
  }
};

} // namespace

static void storeTile(Emitter &e, Library &library, const Product &p, ArrayRef<Expr> sums,
                      int64_t vectors) {
  int64_t lanes = library.target.lanes;
  Expr hasAddend = unequal(p.to.hasAddend, 0);
  Matrix addend{select(hasAddend, p.to.addend, library.getZeros(e)),
                select(hasAddend, p.to.down, 0)};
  Matrix result{p.to.result, p.to.down};
  auto storeRow = [&](int64_t row, std::optional<Expr> lastMask) {
    for (int64_t vector : llvm::seq(vectors)) {
      Expr sum = sums[row * vectors + vector];
      Expr from = addend.from(row, vector * lanes).start,
           to = result.from(row, vector * lanes).start;
      if (lastMask && vector == vectors - 1)
        e.storeMasked(to, sum + e.loadMasked(from, sum.getType(), *lastMask), *lastMask);
      else
        e.store(to, sum + e.load(from, sum.getType()));
    }
  };
  auto storeWhole = [&] {
    for (int64_t row : llvm::seq(Tile::kHeight))
      storeRow(row, std::nullopt);
  };
  auto storeEdge = [&] {
    Expr mask = e.iota(e.getI32Type(), lanes) <
                e.convert(p.size.columns - (vectors - 1) * lanes, e.getI32Type());
    for (int64_t row : llvm::seq(Tile::kHeight))
      e.when(row < p.size.rows, [&] { storeRow(row, mask); });
  };
  e.when(equal(p.size.rows, Tile::kHeight) & equal(p.size.columns, vectors * lanes), storeWhole,
         storeEdge);
}

/// A tile that is short of rows computes more than it has, and does not store those. It fetches two
/// runs of `upcoming`, whose `words` are here those that a round moves on by.
static void emitTile(Emitter &e, Library &library, const Product &p, int64_t vectors) {
  int64_t lanes = library.target.lanes;
  Exprs lhsRows;
  for (int64_t row : llvm::seq(Tile::kHeight)) {
    Expr existing = min(row, p.size.rows - 1);
    lhsRows.push_back(p.lhs.from(p.form == Form::Strips ? row : existing, 0).start);
    for (int64_t column = 0; p.form != Form::InCache && column < vectors * lanes;
         column += kLineWords)
      e.prefetch(p.to.from(existing, column).result, Emitter::Cache::L2);
  }
  auto addStep = [&](Expr k, int64_t later, Exprs &partial) {
    Exprs right;
    for (int64_t vector : llvm::seq(vectors))
      right.push_back(e.load(p.rhs.start + k * p.rhs.down + (later * p.rhs.down + vector * lanes),
                             e.getFloats(lanes)));
    for (auto [row, start] : llvm::enumerate(lhsRows)) {
      Expr left =
          e.floats(e.load(start + k * p.lhs.across + later * p.lhs.across, e.getFloats()), lanes);
      for (auto [sum, factor] :
           llvm::zip(MutableArrayRef(partial).drop_front(row * vectors), right))
        sum = fma(left, factor, sum);
    }
  };

  int64_t unrolled = p.form == Form::InCache ? 1 : kUnrolled;
  Expr rounds = p.size.depth / unrolled;
  Exprs sums(Tile::kHeight * vectors, e.floats(0.0, lanes));
  sums = e.fold(0, rounds, 1, sums, [&](Expr round, Exprs partial) {
    if (p.form != Form::InCache) {
      Expr first = p.upcoming.start + round * p.upcoming.words;
      e.prefetch(first, Emitter::Cache::L2);
      e.prefetch(p.form == Form::Strips ? first + p.upcoming.stride
                                        : p.lhs.start + p.nextStrip + round * unrolled,
                 Emitter::Cache::L2);
    }
    for (int64_t later : llvm::seq(unrolled))
      addStep(round * unrolled, later, partial);
    return partial;
  });
  if (unrolled > 1)
    sums = e.fold(rounds * unrolled, p.size.depth, 1, sums, [&](Expr k, Exprs partial) {
      addStep(k, 0, partial);
      return partial;
    });
  storeTile(e, library, p, sums, vectors);
}

/// Calls the narrowest tile that covers the columns, of `vectors` at most.
static void callTile(Emitter &e, Library &library, const Product &p, int64_t vectors) {
  auto call = [&] {
    p.call(library, "tile_" + Twine(vectors),
           [&](Emitter &inner, const Product &tile) { emitTile(inner, library, tile, vectors); });
  };
  if (vectors == 1)
    return call();
  e.when((vectors - 1) * library.target.lanes < p.size.columns, call,
         [&] { callTile(e, library, p, vectors - 1); });
}

/// The tiles take turns at fetching what is upcoming, and the next strip's rows if those are read
/// in place.
static void multiplyTiles(Library &library, const Product &product) {
  product.call(library, "tiles", [&](Emitter &e, const Product &p) {
    Tile tile(library.target);
    Expr panels = ceilDiv(p.size.columns, tile.width);
    Expr wordsPerRound =
        min(ceilDiv(p.upcoming.words + kLineWords, max(p.size.depth / kUnrolled, 1)), kLineWords);
    int64_t runsPerTile = p.form == Form::Strips ? 2 : 1;
    e.loop(ceilDiv(p.size.rows, Tile::kHeight), [&](Expr strip) {
      e.loop(panels, [&](Expr panel) {
        Expr row = strip * Tile::kHeight, column = panel * tile.width;
        Expr run = min((strip * panels + panel) * runsPerTile, p.upcoming.count - 1);
        Product part = p;
        part.size.rows = min(p.size.rows - row, Tile::kHeight);
        part.size.columns = min(p.size.columns - column, tile.width);
        part.lhs.start = p.lhs.start + strip * p.nextStrip;
        part.nextStrip = p.nextStrip + min(panel, Tile::kHeight - 1) * p.lhs.down;
        part.rhs.start = p.rhs.start + panel * p.rhs.nextPanel;
        part.to = p.to.from(row, column);
        part.upcoming.start = p.upcoming.start + run * p.upcoming.stride;
        part.upcoming.words = wordsPerRound;
        callTile(e, library, part, tile.vectors);
      });
    });
  });
}

void multiplyInCache(Library &library, Extents size, Matrix lhs, Matrix rhs, Destination to) {
  multiplyTiles(library, {Form::InCache, size, lhs, lhs.down * Tile::kHeight,
                          Panels{rhs.start, rhs.down, Tile(library.target).width}, to,
                          Upcoming{rhs.start, 0, 0, 0}});
}

void multiplyRows(Library &library, Extents size, Matrix lhs, Panels rhs, Destination to,
                  Upcoming upcoming) {
  multiplyTiles(library, {Form::Rows, size, lhs, lhs.down * Tile::kHeight, rhs, to, upcoming});
}

void multiplyStrips(Library &library, Extents size, Expr strips, Expr nextStrip, Panels rhs,
                    Destination to, Upcoming upcoming) {
  multiplyTiles(library,
                {Form::Strips, size, {strips, 1, Tile::kHeight}, nextStrip, rhs, to, upcoming});
}

} // namespace eve::cpu
