#pragma once

#include <string>
#include <string_view>

namespace eve::runtime {

/// Checks the syntax of all of `record`, a JSON object, and decodes only the string in its `field`.
/// That is empty for null, and lies in `record` or in `scratch`. It builds no tree, which would
/// take longer than tokenising the text.
std::string_view readTextField(std::string_view record, std::string_view field,
                               std::string &scratch);

} // namespace eve::runtime
