#include "runtime/cuda/Sighting.h"

#include "runtime/cuda/Card.h"
#include "runtime/support/Error.h"
#include "runtime/support/SharedLibrary.h"

namespace eve::runtime {

Sighting lookForCard() try {
  if (!SharedLibrary::open("libcuda.so.1"))
    return {};
  return {.card = nameUsableCard(0)};
} catch (const Error &error) {
  return {.obstacle = error.what()};
}

} // namespace eve::runtime
