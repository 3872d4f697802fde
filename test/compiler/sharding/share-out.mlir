// RUN: eve-opt %s -eve-share-out=stage=1 | FileCheck %s --check-prefixes=CHECK,WHOLE,ONE
// RUN: eve-opt %s -eve-share-out="stage=2 bucket-bytes=1" | FileCheck %s --check-prefixes=CHECK,WHOLE,TWO
// RUN: eve-opt %s -eve-share-out="stage=3 bucket-bytes=1" | FileCheck %s --check-prefixes=CHECK,THREE
// RUN: not eve-opt %s -eve-share-out=stage=1 -eve-share-out=stage=1 2>&1 | FileCheck %s --check-prefix=TWICE

// TWICE: is shared out already

!s = !eve.tensor<f32>
!x = !eve.tensor<f32[i=12]>
!w = !eve.tensor<f32[i=12, o=8]>
!y = !eve.tensor<f32[o=8]>

// 96 elements are three blocks of 32.
// WHOLE: parameter @a : f32[o=8, i=12]
// THREE: parameter @a : f32["%block"=3, "%lane"=32] {{.*}} share_of = #eve.axes<[o=8, i=12]>
eve.variable parameter @a : f32[o=8, i=12] {gradient = @da}
eve.variable parameter @b : f32[o=8, i=12] {gradient = @db}
// THREE: parameter @frozen : f32["%block"=3, "%lane"=32]
eve.variable parameter @frozen : f32[o=8, i=12]
// ONE: gradient @da : f32[o=8, i=12]
// TWO: gradient @da : f32["%block"=3, "%lane"=32]
eve.variable gradient @da : f32[o=8, i=12]
eve.variable gradient @db : f32[o=8, i=12]
// CHECK: state @m : f32["%block"=3, "%lane"=32]
eve.variable state @m : f32[o=8, i=12]
// CHECK: state @small : f32[o=8]
eve.variable state @small : f32[o=8]
// CHECK: state @assigned : f32[o=8, i=12]
eve.variable state @assigned : f32[o=8, i=12]
eve.variable input @x : f32[i=12]
eve.variable output @norm : f32

// CHECK-LABEL: eve.entry @micro_step
// ONE-NOT: _shares

// A gradient starts from nothing, and is added to its share when the next one is ready.
// TWO: %[[DB:.*]] = eve.dot %{{[0-9]+}}, %x over []
// TWO-NEXT: %[[B:.*]] = eve.sum_shares %[[DB]] over dp [o=8, i=12] -> ["%block"=3, "%lane"=32]
// TWO: %[[DA:.*]] = eve.dot %{{[0-9]+}}, %x over []
// TWO: %[[BOUNDED:.*]] = eve.bound %[[B]]
// TWO-NEXT: eve.map add %{{.*}}, %[[BOUNDED]]
// TWO-NEXT: eve.sum_shares %[[DA]]

// Each weight is gathered before the one ahead of it is used. The first is rounded as a share, and
// is gathered again for its second use, but the last is near enough to keep.
// THREE: %[[ROUNDED:.*]] = eve.map round_bf16 {{.*}} -> !eve.tensor<f32["%block"=3, "%lane"=32]>
// THREE-NEXT: %[[A:.*]] = eve.gather_shares %[[ROUNDED]] over dp
// THREE: %[[B:.*]] = eve.gather_shares %b
// THREE-NEXT: eve.dot %x, %[[A]]
// THREE: %[[FROZEN:.*]] = eve.gather_shares %frozen
// THREE-NEXT: eve.dot %{{.*}}, %[[B]]
// THREE: %[[AGAIN:.*]] = eve.gather_shares
// THREE-NEXT: eve.dot %{{.*}}, %[[FROZEN]]
// THREE-NEXT: eve.dot %{{.*}}, %[[FROZEN]]
// THREE-NEXT: eve.dot %{{.*}}, %[[AGAIN]]
// THREE-NOT: eve.gather_shares
eve.entry @micro_step {
  %x = eve.load @x : !x
  %a = eve.load @a : !w
  %b = eve.load @b : !w
  %frozen = eve.load @frozen : !w
  %da = eve.load @da : !w
  %db = eve.load @db : !w
  %rounded = eve.map round_bf16 %a : (!w) -> !w
  %0 = eve.dot %x, %rounded over [i=12] : (!x, !w) -> !y
  %1 = eve.dot %0, %b over [o=8] : (!y, !w) -> !x
  %2 = eve.dot %1, %frozen over [i=12] : (!x, !w) -> !y
  %3 = eve.dot %2, %frozen over [o=8] : (!y, !w) -> !x
  %4 = eve.dot %3, %rounded over [i=12] : (!x, !w) -> !y
  %5 = eve.dot %4, %x plus %db over [] : (!y, !x, !w) -> !w
  %6 = eve.dot %2, %x over [] : (!y, !x) -> !w
  %7 = eve.map add %da, %6 : (!w, !w) -> !w
  %8 = eve.map mul %2, %x : (!y, !x) -> !w
  eve.store %5 to @db : !w
  eve.store %7 to @da : !w
  eve.store %8 to @assigned : !w
}

// CHECK-LABEL: eve.entry @update
// ONE: eve.take_share %da over dp
// The norm's terms are added before they travel.
// CHECK-NOT: eve.all_reduce
// CHECK: eve.reduce sum %{{.*}} over ["%block"=3, "%lane"=32]
// CHECK-NOT: eve.all_reduce
// CHECK: eve.reduce sum %{{.*}} over ["%block"=3, "%lane"=32]
// CHECK-NEXT: %[[PART:.*]] = eve.map add
// CHECK-NEXT: eve.all_reduce %[[PART]] over dp
// CHECK-NOT: eve.gather_shares
// CHECK: eve.store %{{.*}} to @m
// THREE-NOT: eve.gather_shares
// THREE: eve.store %{{.*}} to @a
// A sum along one axis needs the whole gradient.
// CHECK: %[[WHOLE:.*]] = eve.gather_shares
// CHECK-NEXT: eve.reduce sum %[[WHOLE]] over [i=12]
// WHOLE: %[[A:.*]] = eve.gather_shares
// WHOLE-NEXT: eve.store %[[A]] to @a
// CHECK-NOT: eve.gather_shares
eve.entry @update {
  %a = eve.load @a : !w
  %m = eve.load @m : !w
  %da = eve.load @da : !w
  %db = eve.load @db : !w
  %0 = eve.map mul %da, %da : (!w, !w) -> !w
  %1 = eve.reduce sum %0 over [i=12, o=8] : (!w) -> !s
  %2 = eve.map mul %db, %db : (!w, !w) -> !w
  %3 = eve.reduce sum %2 over [i=12, o=8] : (!w) -> !s
  %4 = eve.map add %1, %3 : (!s, !s) -> !s
  %norm = eve.map sqrt %4 : (!s) -> !s
  eve.store %norm to @norm : !s
  %5 = eve.map div %da, %norm : (!w, !s) -> !w
  %6 = eve.map add %m, %5 : (!w, !w) -> !w
  eve.store %6 to @m : !w
  %7 = eve.map sub %a, %6 : (!w, !w) -> !w
  eve.store %7 to @a : !w
  %8 = eve.reduce sum %db over [i=12] : (!w) -> !y
  eve.store %8 to @small : !y
}
