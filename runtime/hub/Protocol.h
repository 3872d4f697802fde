// The hub's addresses, and what its replies mean.
#pragma once

#include "runtime/hub/Id.h"
#include "runtime/hub/Transfer.h"

namespace eve::runtime::hub {

/// These are of the id's commit, or of its revision if it has none.
std::string getFileUrl(const Id &id, std::string_view path);
/// `topic` is "revision" or "tree".
std::string getApiUrl(const Id &id, std::string_view topic);

/// Fails if requests are forbidden.
void requireOnline(const Patience &patience);
/// Follows redirects, and shows the token to the hub alone. A reply that asks for another try is
/// thrown as a `Setback`. A probe is answered by the last reply that comes from the hub.
std::unique_ptr<Transfer> send(Request request, const Patience &patience);

/// Explains a reply that is no success.
[[noreturn]] void reportRefusal(const Transfer &reply, const Id &id, const Patience &patience);
/// Explains a body that starts with `head` and is not what was asked for, as `problem` says.
[[noreturn]] void reportImpostor(std::string_view head, std::string_view problem,
                                 const Patience &patience);

} // namespace eve::runtime::hub
