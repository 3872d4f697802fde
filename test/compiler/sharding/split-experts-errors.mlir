// RUN: eve-opt %s -split-input-file -eve-split-experts=ranks=2 -verify-diagnostics

// expected-error @below {{ep=2 does not divide [expert=3], and each rank needs the same number of experts}}
eve.shard [expert=3] over ep
eve.variable parameter @w : f32[expert=3, embd=8] {stack = #eve.axes<[expert=3]>}

// -----

// expected-error @below {{--mesh ep=2 has no experts to split; add the line 'shard specialist over ep'}}
module {
  eve.variable parameter @w : f32[specialist=4, embd=8] {stack = #eve.axes<[specialist=4]>}
}

// -----

// A router has the axis, but is no stack.
// expected-warning @below {{--mesh ep=2 has no experts to split, so its ranks are only data parallel}}
module {
  eve.shard [expert=4] over ep
  eve.variable parameter @router : f32[expert=4, embd=8]
}

// -----

// expected-error @below {{'expert' is split over tp too; shard it over only one of them}}
eve.shard [expert=4] over ep
eve.variable parameter @w : f32["expert/tp"=2, embd=8]
    {stack = #eve.axes<[expert=4]>, splits = [#eve.split<expert=4 as "expert/tp"=2 over tp>]}

// -----

// expected-error @below {{the module is already split over 'ep'}}
module attributes {eve.mesh.ep = 2} {
}
