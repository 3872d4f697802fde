// RUN: eve-opt %s -eve-verify-schedule -split-input-file -verify-diagnostics

// A sound schedule: gathered ends, a guarded sum in place, and work beside it.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable gradient @g : f32[n=4]
eve.variable input @ends : i32[expert=2]
plan.entry @micro_step {
  %g.buffer = plan.variable @g
  %g = plan.view %g.buffer at 0 : !v
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %own.buffer = plan.variable @ends
  %own = plan.view %own.buffer at 0 : !plan.view<i32[expert=2]>
  %all.buffer = plan.alloc 16
  %all = plan.view %all.buffer at 0 : !plan.view<i32[ep=2, expert=2]>
  plan.collective all_gather (%own) into (%all) over ep : (!plan.view<i32[expert=2]>) -> !plan.view<i32[ep=2, expert=2]>
  plan.collective all_to_all (%a) into (%b) over ep by %all : !plan.view<i32[ep=2, expert=2]> : (!v) -> !v
  %t = plan.collective all_reduce (%g) into (%g) over "dp|ep" {only_when_last} : (!v) -> !v as !plan.ticket
  plan.copy %a to %b : !v
  plan.wait %t
  plan.copy %g to %a : !v
}
}

// -----

// Groups and their members.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  // expected-error @+1 {{is over 'tp', which the mesh lacks}}
  plan.collective all_reduce (%a) into (%a) over "dp|tp" : (!v) -> !v
}
}

// -----

// A collective needs a group.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  // expected-error @+1 {{has no group}}
  plan.collective all_reduce (%a) into (%a) over none : (!v) -> !v
}
}

// -----

// Only shares can be cut for any number of ranks.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  // expected-error @+1 {{has a part for each member, but only the launch decides 'dp'}}
  plan.collective all_gather (%a) into (%b) over dp : (!v) -> !v
}
}

// -----

// Three parts, for two members.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %wide.buffer = plan.alloc 48
  %wide = plan.view %wide.buffer at 0 : !plan.view<f32[m=3, n=4]>
  // expected-error @+1 {{has 12 elements where 2 of 4 belong}}
  plan.collective reduce_scatter (%wide) into (%a) over ep : (!plan.view<f32[m=3, n=4]>) -> !v
}
}

// -----

// One member's ends cannot size an exchange.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable input @ends : i32[expert=2]
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %own.buffer = plan.variable @ends
  %own = plan.view %own.buffer at 0 : !plan.view<i32[expert=2]>
  // expected-error @+1 {{needs an end for each of 2 members and each of their experts}}
  plan.collective all_to_all (%a) into (%b) over ep by %own : !plan.view<i32[expert=2]> : (!v) -> !v
}
}

// -----

// A rank's own numbers overwrite some of the gathered ends.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable input @ends : i32[expert=2]
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %own.buffer = plan.variable @ends
  %own = plan.view %own.buffer at 0 : !plan.view<i32[expert=2]>
  %all.buffer = plan.alloc 16
  %all = plan.view %all.buffer at 0 : !plan.view<i32[ep=2, expert=2]>
  plan.collective all_gather (%own) into (%all) over ep : (!plan.view<i32[expert=2]>) -> !plan.view<i32[ep=2, expert=2]>
  %part = plan.view %all.buffer at 8 : !plan.view<i32[expert=2]>
  plan.copy %own to %part : !plan.view<i32[expert=2]>
  // expected-error @+1 {{is sized by ends that may differ within 'ep'}}
  plan.collective all_to_all (%a) into (%b) over ep by %all : !plan.view<i32[ep=2, expert=2]> : (!v) -> !v
}
}

// -----

// Guards.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable gradient @g : f32[n=4]
plan.entry @eval {
  %g.buffer = plan.variable @g
  %g = plan.view %g.buffer at 0 : !v
  // expected-error @+1 {{waits for the last micro-step, but is in no micro-step}}
  plan.collective all_reduce (%g) into (%g) over dp {only_when_last} : (!v) -> !v
}
}

// -----

// Skipping it would leave its output unwritten.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable gradient @g : f32[n=4]
plan.entry @micro_step {
  %g.buffer = plan.variable @g
  %g = plan.view %g.buffer at 0 : !v
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  // expected-error @+1 {{may be skipped, so it must work in place on variables}}
  plan.collective all_reduce (%g) into (%a) over dp {only_when_last} : (!v) -> !v
}
}

// -----

// No wait.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  // expected-error @+1 {{must be waited for once}}
  %t = plan.collective all_reduce (%a) into (%a) over dp : (!v) -> !v as !plan.ticket
}
}

// -----

// Two waits.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  // expected-error @+1 {{must be waited for once}}
  %t = plan.collective all_reduce (%a) into (%a) over dp : (!v) -> !v as !plan.ticket
  plan.wait %t
  plan.wait %t
}
}

// -----

// Its output is read too soon.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %c.buffer = plan.alloc 16
  %c = plan.view %c.buffer at 0 : !v
  // expected-note @+1 {{the collective starts here}}
  %t = plan.collective all_reduce (%a) into (%b) over dp : (!v) -> !v as !plan.ticket
  // expected-error @+1 {{uses memory that a collective in the background still owns}}
  plan.copy %b to %c : !v
  plan.wait %t
}
}

// -----

// Its input is overwritten too soon.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
plan.entry @micro_step {
  %a.buffer = plan.alloc 16
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16
  %b = plan.view %b.buffer at 0 : !v
  %c.buffer = plan.alloc 16
  %c = plan.view %c.buffer at 0 : !v
  // expected-note @+1 {{the collective starts here}}
  %t = plan.collective all_reduce (%a) into (%b) over dp : (!v) -> !v as !plan.ticket
  // expected-error @+1 {{uses memory that a collective in the background still owns}}
  plan.copy %c to %a : !v
  plan.wait %t
}
}

// -----

// Another temporary was given its place.
!v = !plan.view<f32[n=4]>
module attributes {eve.mesh.ep = 2} {
eve.variable gradient @g : f32[n=4]
plan.entry @micro_step attributes {arena = 32} {
  %g.buffer = plan.variable @g
  %g = plan.view %g.buffer at 0 : !v
  %a.buffer = plan.alloc 16 at 0
  %a = plan.view %a.buffer at 0 : !v
  %b.buffer = plan.alloc 16 at 12
  %b = plan.view %b.buffer at 0 : !v
  // expected-note @+1 {{the collective starts here}}
  %t = plan.collective all_reduce (%a) into (%a) over dp : (!v) -> !v as !plan.ticket
  // expected-error @+1 {{has a temporary in a part of the arena that a collective in the background still owns}}
  plan.copy %g to %b : !v
  plan.wait %t
}
}
