// Which files of a repository are data, and of which split, by the rules of the datasets library.
#pragma once

#include "runtime/hub/Listing.h"

namespace eve::runtime::hub {

/// Points into a listing.
using Selection = std::vector<const RemoteFile *>;

struct Split {
  std::string name;
  Selection files;
};

/// `**` stands for any number of folders. Wildcards pass over READMEs, hidden files and the like.
Selection matchPattern(const Listing &files, const std::string &pattern);

/// Going by the names of the files under `folder`. Empty if they name no split.
std::vector<Split> inferSplits(const Selection &files, const std::string &folder);
/// Whether both are words for one split, as "dev" and "validation" are.
bool isSameSplit(std::string_view first, std::string_view second);

/// The files of the kind of data that has the most bytes. Fails if that kind cannot be read.
Selection keepData(const Selection &files);

} // namespace eve::runtime::hub
