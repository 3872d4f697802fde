#include "runtime/cluster/Cluster.h"

namespace eve::runtime {
namespace {

class LoneCluster final : public Cluster {
public:
  int64_t getRank() const override { return 0; }
  int64_t getSize() const override { return 1; }
  const std::vector<int64_t> &getNeighbours() const override { return neighbours; }
  std::vector<std::string> exchange(std::string_view message) override {
    return {std::string(message)};
  }
  void abort(const Error &error) override { throw Error(error); }

private:
  std::vector<int64_t> neighbours{0};
};

} // namespace

std::unique_ptr<Cluster> createLoneCluster() { return std::make_unique<LoneCluster>(); }

} // namespace eve::runtime
