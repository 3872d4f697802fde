#include "test/support/Ranks.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace eve::test {

static constexpr int64_t kPadding = -1;

/// For each element that the rank holds, its index on one device.
static std::vector<int64_t> findOrigins(VariableOp variable, const runtime::Place &place) {
  std::vector<int64_t> origins{0};
  for (auto [local, whole] : llvm::zip_equal(variable.getOrder(), variable.getWholeOrder())) {
    int64_t first = 0;
    for (Group group : {Group::Ep, Group::Tp})
      if (SplitAttr split = variable.getSplit(group); split && split.getLocal() == local)
        first = place.getIndex(static_cast<runtime::Group>(group)) * local.getSize();
    std::vector<int64_t> longer;
    for (int64_t outer : origins)
      for (int64_t position : llvm::seq(first, first + local.getSize()))
        longer.push_back(outer == kPadding || position >= whole.getSize()
                             ? kPadding
                             : outer * whole.getSize() + position);
    origins = std::move(longer);
  }
  return origins;
}

void distribute(ModuleOp module, const Variables &whole, interpreter::MeshInterpreter &ranks,
                int64_t rank) {
  runtime::Place place = ranks.getPlace(rank);
  for (const auto &[name, elements] : whole) {
    auto variable = module.lookupSymbol<VariableOp>(name);
    if (variable.getRole() == Role::Gradient &&
        place.getIndex(static_cast<runtime::Group>(variable.getReplicas())) != 0)
      continue;
    for (auto [held, origin] : llvm::zip_equal(ranks[rank][name], findOrigins(variable, place)))
      held = origin == kPadding ? 0 : elements[origin];
  }
}

Variables collect(ModuleOp module, const Variables &names, interpreter::MeshInterpreter &ranks,
                  ArrayRef<int64_t> members) {
  Variables whole;
  for (const std::string &name : llvm::make_first_range(names)) {
    auto variable = module.lookupSymbol<VariableOp>(name);
    std::vector<std::optional<double>> found(volume(variable.getWholeOrder()));
    int64_t spoilt = 0, disputed = 0;
    for (int64_t rank : members) {
      for (auto [held, origin] :
           llvm::zip_equal(ranks[rank][name], findOrigins(variable, ranks.getPlace(rank)))) {
        if (origin == kPadding)
          spoilt += held != 0 ? 1 : 0;
        else if (std::optional<double> &known = found[origin]; !known)
          known = held;
        else if (variable.getRole() == Role::Gradient)
          *known += held;
        else
          disputed += interpreter::toKey(*known) != interpreter::toKey(held) ? 1 : 0;
      }
    }
    EXPECT_EQ(spoilt, 0) << "elements of the padding of @" << name << " are not zero";
    EXPECT_EQ(disputed, 0) << "elements of @" << name << " differ between ranks";
    for (std::optional<double> element : found)
      whole[name].push_back(element.value_or(NAN));
  }
  return whole;
}

} // namespace eve::test
