// The names and calling convention that the compiler and the runtime agree on.
#pragma once

#include <cstdint>
#include <numeric>
#include <string_view>

namespace eve::abi {

/// Runs task `task` of `tasks`. `arguments` holds the launch's addresses. `workspace` and `scratch`
/// are aligned to `kAlignment` and hold nothing that a kernel may rely on.
using CpuFunction = void (*)(void *const *arguments, int64_t task, int64_t tasks, void *workspace,
                             void *scratch);

/// Of variables, arenas and buffers, in bytes.
inline constexpr int64_t kAlignment = 64;
/// The same on a card, where cuBLASLt's fastest kernels ask for it.
inline constexpr int64_t kCudaAlignment = 256;

/// ZeRO's shares are whole multiples of this many elements, so that each is aligned on any target.
inline constexpr int64_t kShareUnit = 64;
/// Kernels see a share as blocks of so many elements, which leaves none of them any padding.
constexpr int64_t getShareLanes(int64_t elements) { return std::gcd(elements, kShareUnit); }

/// What a model's object file defines.
namespace symbol {
inline constexpr std::string_view kProgram = "eve_program";            // const char[]
inline constexpr std::string_view kProgramBytes = "eve_program_bytes"; // const int64_t
inline constexpr std::string_view kCpuFunctions = "eve_cpu_functions"; // const CpuFunction[]
} // namespace symbol

namespace entry {
/// Draws the starting values of parameters and state from `input.key`.
inline constexpr std::string_view kInit = "init";
/// Gives state that no weights file holds, such as an optimizer's, its starting values.
inline constexpr std::string_view kInitState = "init_state";
/// These two follow the loading of weights, which leaves NaN where a file has nothing. The first
/// starts what wrappers added. The second also applies the `init` rules. Either may be absent.
inline constexpr std::string_view kInitAdded = "init_added";
inline constexpr std::string_view kInitLoaded = "init_loaded";
/// Folds wrappers into the weights of their bases, for an export. It may be absent.
inline constexpr std::string_view kMerge = "merge";
/// Adds one micro-batch's gradients, and sets `output.loss` and the metrics to its part of them.
inline constexpr std::string_view kMicroStep = "micro_step";
/// Sets `output.lr` and `output.grad_norm`, clips, updates the parameters and zeroes the gradients.
/// If the norm is not finite, parameters and state stay as they were, but for the loss scale.
inline constexpr std::string_view kUpdate = "update";
/// Sets `output.loss` to the weighted sum of the per-token loss, without the extra losses.
inline constexpr std::string_view kEval = "eval";
/// Sets `output.logits` for the token after `input.position` of `input.prompt`. Only a model that
/// can generate, but not with caches, keeps this entry.
inline constexpr std::string_view kPredict = "predict";
/// The same, and leaves the caches holding the prompt up to that position.
inline constexpr std::string_view kPrefill = "prefill";
/// The same at the cost of one position. The caches must hold those before it, as they do when they
/// start as zeros and the position is 0.
inline constexpr std::string_view kDecode = "decode";

/// "micro_step" and "eval" may have copies such as "micro_step.512", which do the same for less
/// if no row is longer than that. This gives the name of the original.
constexpr std::string_view getOriginal(std::string_view name) {
  return name.substr(0, name.find('.'));
}
} // namespace entry

/// A program always has these variables, except that those of `predict` come and go with it.
namespace variable {
inline constexpr std::string_view kTokens = "input.tokens";   // i32 [batch, pos]
inline constexpr std::string_view kTargets = "input.targets"; // i32 [batch, pos]
/// f32 [batch, pos]: 0 for a target that is not scored, else 1 / the scored targets of the step.
inline constexpr std::string_view kWeights = "input.weights";
/// i32 [batch]: the positions of each row that are not padding. Only a model with `rows` has it.
inline constexpr std::string_view kLengths = "input.lengths";
/// f32: the micro-batch's share of the step, which weighs the extra losses and metrics.
inline constexpr std::string_view kShare = "input.share";
/// i64: keys the random numbers of one run of an entry.
inline constexpr std::string_view kKey = "input.key";
/// f32: the step that the schedule sees, from 1.
inline constexpr std::string_view kStep = "input.step";
/// i32: this rank's position along an axis of the mesh, if the program is split over it. A device
/// sets them when it is made.
inline constexpr std::string_view kTensorRank = "input.rank.tp";
inline constexpr std::string_view kExpertRank = "input.rank.ep";
inline constexpr std::string_view kPrompt = "input.prompt";     // i32 [pos]
inline constexpr std::string_view kPosition = "input.position"; // i32

inline constexpr std::string_view kLoss = "output.loss";          // f32
inline constexpr std::string_view kLr = "output.lr";              // f32
inline constexpr std::string_view kGradNorm = "output.grad_norm"; // f32
inline constexpr std::string_view kLogits = "output.logits";      // f32 [vocab]
/// f32: what the step's objective was multiplied by. Only a program in fp16 has it.
inline constexpr std::string_view kLossScale = "output.loss_scale";
/// Followed by the name of a metric or an extra loss: an f32 scalar that is logged.
inline constexpr std::string_view kMetricPrefix = "output.metric.";

// State that only `init_state` and `update` set, so that a step never waits for the host.
/// i32: the updates that were not skipped.
inline constexpr std::string_view kUpdates = "optimizer.updates";
/// f32, only in fp16: the next step's loss scale, and the good steps since it last changed.
inline constexpr std::string_view kScale = "optimizer.loss_scale";
inline constexpr std::string_view kGoodSteps = "optimizer.good_steps";

/// Followed by the option's flag. Every program has `lr`, `min_lr_ratio`, `warmup_steps`,
/// `schedule`, `weight_decay`, `grad_clip`, `max_steps`, `grad_accum` and `seed`.
inline constexpr std::string_view kOptionPrefix = "option.";
} // namespace variable

} // namespace eve::abi
