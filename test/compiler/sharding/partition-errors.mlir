// RUN: eve-opt %s -split-input-file -eve-partition=ranks=2 -verify-diagnostics

// expected-error @below {{--mesh tp=2 has no parameter to split; name some of their axes in a line such as 'shard head, ffn, vocab over tp'}}
module {
  eve.shard [pos=8] over tp
  eve.variable input @x : f32[pos=8]
  eve.variable parameter @w : f32[ffn=8]
}

// -----

// expected-error @below {{the module is already split over 'tp'}}
module attributes {eve.mesh.tp = 2} {
}

// -----

eve.entry @main {
  %one = eve.constant 1.0 : f32
  // expected-error @below {{has no sharding rule: partition after -eve-autodiff}}
  eve.backward %one : !eve.tensor<f32>
}

// -----

// expected-error @below {{splits over 'tp' or over 'ep'}}
eve.shard [ffn=8] over dp

// -----

// expected-error @below {{is split, but lacks [ffn/tp=4]}}
eve.variable parameter @w : f32[ffn=8] {splits = [#eve.split<ffn=8 as "ffn/tp"=4 over tp>]}
