# The rows have 2 tokens, 1 token and none, and their padding holds nines.
# RUN: python3 %S/interpret.py %s init,micro_step --set input.tokens=1,2,9,6,9,9,9,9,9 \
# RUN:   --set input.lengths=2,1,0 --set input.share=1 | FileCheck %s
# RUN: eve-compile %s --emit import | FileCheck %s --check-prefix=ROWS
axis batch = 3, pos = 3, marker = 2, text = 10, two = 2
axis symbol = marker ++ text
const quiet = true
option longest = 7

rows symbol {
  require count(ids("a")) < longest
  marker: 1 if chance(0.25)
  text: ids("unread") if not quiet
  scored text: ids("a", optional = true, below = 9), 9
}

model Table {
  param w: [symbol] = iota(symbol)
  forward(tokens: int[batch, pos]) = w[symbol = tokens]
}

train Table {
  x = Table(tokens)
  loss = x
  metric total += sum(x, (batch, pos))
  metric average += mean(outer(x, 1 + iota(two)), (batch, pos, two))
  metric of_rows += sum(mean(x, pos), batch)
  metric most += max(x, (batch, pos))
  metric least += min(-x, (batch, pos))
  metric squares += dot(x, x, (batch, pos))
  metric positions += sum(iota(pos), pos)
  epochs = 1.5
}

# CHECK: @output.metric.total = [9]
# CHECK-NEXT: @output.metric.average = [4.5000]
# CHECK-NEXT: @output.metric.of_rows = [7.5000]
# CHECK-NEXT: @output.metric.most = [6]
# CHECK-NEXT: @output.metric.least = [-6]
# CHECK-NEXT: @output.metric.squares = [41]
# CHECK-NEXT: @output.metric.positions = [3]

# ROWS: eve.rows = {classes = 10 : i64, epochs = 1.5{{[^,]*}},
# ROWS-SAME: fields = [{is_optional = true, is_text = false, limit = 9 : i64, name = "a"}],
# ROWS-SAME: function = "lt", {{.*}}{count = 0 : i64}{{.*}}{option = "option.longest"}
# ROWS-SAME: source = "rows.dsl:11: require count(ids(\22a\22)) < longest"
# ROWS-SAME: {chance = 0 : i64, inputs = [{number = 2.5{{[^}]*}}}]}, id = 1 : i64, is_scored = false, offset = 0
# ROWS-SAME: field = 0 : i64, is_scored = true, offset = 2
# ROWS-SAME: id = 9 : i64, is_scored = true, offset = 2
# ROWS-SAME: eve.vocab_size = 12
