// RUN: eve-opt %s -split-input-file -eve-cache-generation -cse -verify-diagnostics | FileCheck %s

!ids = !eve.tensor<i32[pos=4]>
!i32 = !eve.tensor<i32>
!table = !eve.tensor<f32[dim=2, vocab=5]>
!x = !eve.tensor<f32[dim=2, pos=4]>
!one = !eve.tensor<f32[dim=2]>

// CHECK: eve.variable cache @cache.0.inputs : f32["%lag"=2, dim=2]
// CHECK: eve.variable cache @cache.1.keys : f32[pos=4, dim=2]
// CHECK: eve.variable cache @cache.1.values : f32[pos=4, dim=2]
// CHECK: eve.variable cache @cache.2.state.0 : f32[dim=2]
eve.variable parameter @table : f32[vocab=5, dim=2]
eve.variable input @input.prompt : i32[pos=4]
eve.variable input @input.position : i32
eve.variable output @output.logits : f32[dim=2]

// CHECK-LABEL: eve.entry @prefill
// CHECK:       %[[IS_PROMPT:.*]] = eve.map le %{{.*}}, %input.position
// CHECK:       eve.store {{.*}} to @cache.0.inputs
// CHECK:       eve.attention
// CHECK:       %[[KEYS:.*]] = eve.map select %[[IS_PROMPT]]
// CHECK-NEXT:  eve.store %[[KEYS]] to @cache.1.keys
// CHECK:       %[[SCAN:.*]]:2 = eve.scan pos=4 {{.*}} with (%{{.*}}, %[[IS_PROMPT]])
// CHECK:         %[[KEPT:.*]] = eve.map select
// CHECK-NEXT:    eve.yield %[[KEPT]],
// CHECK:       eve.store %[[SCAN]]#0 to @cache.2.state.0

// CHECK-LABEL: eve.entry @decode
// CHECK:       %[[TOKEN:.*]] = eve.gather %input.prompt[pos=4 at %input.position]
// CHECK:       %[[ROW:.*]] = eve.gather %table[vocab=5 at %[[TOKEN]]]
// CHECK:       %[[PLACE:.*]] = eve.map to_float %input.position
// CHECK:       %[[X:.*]] = eve.map add %[[ROW]], %[[PLACE]]
// CHECK:       %[[EARLIER:.*]] = eve.gather %cache.0.inputs
// CHECK:       %[[KEYS:.*]] = eve.scatter_add %cache.1.keys[pos=4 at %input.position] plus %[[EARLIER]]
// CHECK:       %[[VALUES:.*]] = eve.scatter_add %cache.1.values[pos=4 at %input.position] plus %[[X]]
// CHECK:       eve.cached_attention %[[X]], %[[KEYS]], %[[VALUES]] at %input.position {{.*}} window 3>
// CHECK:       %[[STEP:.*]]:2 = eve.scan "%once"=1
// CHECK:       eve.store %[[STEP]]#0 to @cache.2.state.0
// CHECK-NOT:   @predict
eve.entry @predict {
  %prompt = eve.load @input.prompt : !ids
  %position = eve.load @input.position : !i32
  %table = eve.load @table : !table
  %rows = eve.gather %table[vocab=5 at %prompt] : (!table, !ids) -> !x
  %t = eve.iota pos=4 : () -> !ids
  %place = eve.map to_float %t : (!ids) -> !eve.tensor<f32[pos=4]>
  %x = eve.map add %rows, %place : (!x, !eve.tensor<f32[pos=4]>) -> !x
  %earlier = eve.window %x pos=4 -> pos=4 at -2 : (!x) -> !x
  %y, %lse = eve.attention %x, %earlier, %x <pos=4, key dim=2, value dim=2, causal, window 3> scale 0.5
      : (!x, !x, !x) -> (!x, !eve.tensor<f32[pos=4]>)
  %zero = eve.constant 0.0 : f32
  %last, %sums = eve.scan pos=4 every 8 (%zero) with (%y) : (!eve.tensor<f32>, !x) -> (!one, !x) {
  ^bb0(%sum: !eve.tensor<f32>, %term: !eve.tensor<f32>):
    %next = eve.map add %sum, %term : (!eve.tensor<f32>, !eve.tensor<f32>) -> !eve.tensor<f32>
    eve.yield %next, %next : !eve.tensor<f32>, !eve.tensor<f32>
  }
  %logits = eve.gather %sums[pos=4 at %position] : (!x, !i32) -> !one
  eve.store %logits to @output.logits : !one
}

// -----

!ids = !eve.tensor<i32[pos=4]>
!i32 = !eve.tensor<i32>

// CHECK:     eve.generation_obstacle = "cache-generation.mlir:{{.*}}: this is not causal
// CHECK-NOT: eve.entry
eve.variable input @input.prompt : i32[pos=4]
eve.variable input @input.position : i32
eve.variable output @output.logits : i32

eve.entry @predict {
  %prompt = eve.load @input.prompt : !ids
  %position = eve.load @input.position : !i32
  // expected-warning @below {{the model cannot generate, as this is not causal: it lets a token see later ones along 'pos'}}
  %next = eve.window %prompt pos=4 -> pos=4 at 1 : (!ids) -> !ids
  %logits = eve.gather %next[pos=4 at %position] : (!ids, !i32) -> !i32
  eve.store %logits to @output.logits : !i32
}

// -----

!ids = !eve.tensor<i32[pos=4]>
!i32 = !eve.tensor<i32>

// CHECK:     eve.generation_obstacle = "{{.*}} in a way that no cache serves"
// CHECK:     eve.entry @predict
// CHECK-NOT: eve.entry
eve.variable input @input.prompt : i32[pos=4]
eve.variable input @input.position : i32
eve.variable output @output.logits : i32

eve.entry @predict {
  %prompt = eve.load @input.prompt : !ids
  %position = eve.load @input.position : !i32
  %picked = eve.gather %prompt[pos=4 at %prompt] : (!ids, !ids) -> !ids
  %logits = eve.gather %picked[pos=4 at %position] : (!ids, !i32) -> !i32
  eve.store %logits to @output.logits : !i32
}
