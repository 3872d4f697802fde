#include "runtime/exchange/Exchange.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"

namespace eve::runtime {

program::Exchange getExchange(const program::Program &program) {
  program::Exchange exchange;
  if (!exchange.ParseFromString(program.exchange()))
    fail("this executable is damaged. Compile the model again");
  return exchange;
}

std::set<std::string> getAddedVariables(const program::Exchange &exchange, bool onlyMerged) {
  std::set<std::string> added;
  for (const program::Wrapper &wrapper : exchange.wrappers())
    if (wrapper.merges() || !onlyMerged)
      added.insert(wrapper.variables().begin(), wrapper.variables().end());
  return added;
}

} // namespace eve::runtime
