// Where weights came from: a run's from what it started from, and an adapter's from its base.
#pragma once

#include "runtime/run/RunFolder.h"

namespace eve::runtime {

struct Ancestor {
  /// A path or an id on the hub, as --init-from or an adapter's config had it.
  std::string name;
  /// Empty if they are gone, or on the hub.
  std::optional<FoundWeights> weights;

  bool isRun() const { return weights && weights->settings; }
};

/// For this rank alone. It downloads what an id names.
FoundWeights fetchWeights(const std::string &name, Console &console);

Ancestor findAncestor(const std::string &name, Console &console);

/// `newest` itself, then what it came from, and so on as far as that is known.
std::vector<Ancestor> traceLineage(Ancestor newest, Console &console);
/// The files on this machine that an export must not replace.
std::vector<Path> listNeededWeights(std::span<const Ancestor> lineage);

/// The ancestor that has the frozen tensors of `weights`. It is a run only if no published model,
/// which other programs could load, has them too.
Ancestor chooseBase(std::span<const Ancestor> lineage, const program::Program &program,
                    const TensorReader &weights, Console &console);

} // namespace eve::runtime
