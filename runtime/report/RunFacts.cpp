#include "runtime/report/RunFacts.h"

#include "runtime/support/Json.h"

namespace eve::runtime {

static std::string formatCompactly(const Json &json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string formatFacts(const RunFacts &facts) {
  return formatCompactly({{"model", facts.model},
                          {"parameters", facts.parameters},
                          {"trained_parameters", facts.trainedParameters},
                          {"steps", facts.steps},
                          {"token_budget", facts.tokenBudget},
                          {"machine", facts.machine},
                          {"mesh", facts.mesh},
                          {"precision", facts.precision},
                          {"consts", facts.consts},
                          {"flags", facts.flags}});
}

std::string quoteJson(std::string_view text) { return formatCompactly(text); }

} // namespace eve::runtime
