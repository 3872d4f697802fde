// Shows another program's file as if this model had saved it.
#pragma once

#include "runtime/exchange/Sources.h"
#include "runtime/weights/TensorReader.h"

#include <memory>

namespace eve::runtime {

/// The weights of a model, and an adapter's, which take the place of those of their names.
struct WeightsFiles {
  std::unique_ptr<TensorReader> base;
  std::unique_ptr<TensorReader> adapter = nullptr;
};

/// Has the file's tensors under the model's names, and NaN where the model allows that a file has
/// nothing. What does not fit stays as it is, for `checkMatch` to list, but a file that has only a
/// part of a wrapper is refused at once.
class Import final : public TensorReader {
public:
  /// `init` rules, if they apply, let a file's tensors be smaller, absent or unused.
  Import(WeightsFiles files, const program::Exchange &exchange, std::vector<TensorSlot> slots,
         bool appliesInitRules);

  std::string getName() const override;
  const std::map<std::string, StoredTensor> &getTensors() const override { return tensors; }
  void read(const std::string &tensor, int64_t offset, std::span<std::byte> data) const override;

  /// Those that are to be loaded.
  const std::vector<TensorSlot> &getSlots() const { return slots; }

  /// Of the model's tensors: those that the file lacks, has only a corner of, or has in vain.
  std::vector<std::string> absent, grown, unused;
  /// Of the file's tensors.
  std::vector<std::string> ignored;

private:
  struct Origin {
    /// Null if the tensor is absent.
    const TensorReader *file = nullptr;
    Source source = {};
    /// Whether the file's tensor is the leading corner of the model's.
    bool isCorner = false;
    /// Whether NaN would be taken for a value that the file lacks.
    bool refusesNaN = false;
  };

  /// Marks what it finds as used.
  std::optional<Origin> find(const std::string &name, std::span<const Source> sources);
  void add(const std::string &name, const TensorSlot &slot, Origin origin,
           const program::Start &start);
  void refusePartialWrappers(const program::Exchange &exchange) const;
  void addExtras(const program::Exchange &exchange);
  void readCorner(const Origin &origin, std::span<const int64_t> shape, int64_t first,
                  std::span<uint32_t> values) const;

  WeightsFiles files;
  std::vector<TensorSlot> slots;
  /// The base's names, by what `unwrapName` makes of them.
  std::map<std::string, std::string> unwrapped;
  std::set<std::pair<const TensorReader *, std::string>> used;
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, Origin> origins;
};

} // namespace eve::runtime
