#include "runtime/hub/Verifier.h"

#include "runtime/support/Error.h"
#include "runtime/support/SharedLibrary.h"

#include <openssl/evp.h>

#include <algorithm>

namespace eve::runtime::hub {
namespace {

#define EVE_CRYPTO_FUNCTIONS(X)                                                                    \
  X(add, EVP_DigestUpdate)                                                                         \
  X(create, EVP_MD_CTX_new)                                                                        \
  X(destroy, EVP_MD_CTX_free)                                                                      \
  X(finish, EVP_DigestFinal_ex)                                                                    \
  X(getSha1, EVP_sha1)                                                                             \
  X(getSha256, EVP_sha256)                                                                         \
  X(start, EVP_DigestInit_ex)

struct Crypto {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `member`.
#define EVE_DECLARE(member, symbol) std::add_pointer_t<decltype(symbol)> member;
  EVE_CRYPTO_FUNCTIONS(EVE_DECLARE)
#undef EVE_DECLARE
};

Crypto openCrypto() {
  for (const char *name : {"libcrypto.so.3", "libcrypto.so.1.1", "libcrypto.so"}) {
    std::optional<SharedLibrary> library = SharedLibrary::open(name);
    Crypto crypto{};
    bool isWhole = library.has_value();
    auto bind = [&]<typename Function>(Function *&function, const char *symbol) {
      function = isWhole ? library->find<Function>(symbol) : nullptr;
      isWhole = function != nullptr;
    };
#define EVE_BIND(member, symbol) bind(crypto.member, #symbol);
    EVE_CRYPTO_FUNCTIONS(EVE_BIND)
#undef EVE_BIND
    if (isWhole)
      return crypto;
  }
  fail("downloads are checked with OpenSSL's libcrypto, which cannot be opened. Install it, as "
       "with `apt install libssl3`");
}

const Crypto &getCrypto() {
  static const Crypto crypto = openCrypto();
  return crypto;
}

} // namespace

class Verifier::Digest {
public:
  Digest(const EVP_MD *kind, std::string_view prefix) {
    if (!context || !crypto.start(context.get(), kind, nullptr))
      fail("libcrypto cannot hash a download. Check OpenSSL's configuration");
    add(std::as_bytes(std::span(prefix)));
  }

  void add(std::span<const std::byte> data) { crypto.add(context.get(), data.data(), data.size()); }

  std::string finish() {
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned bytes = 0;
    crypto.finish(context.get(), hash, &bytes);
    return fmt::format("{:02x}", fmt::join(hash, hash + bytes, ""));
  }

private:
  const Crypto &crypto = getCrypto();
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX *)> context{crypto.create(), crypto.destroy};
};

Verifier::Verifier(const RemoteFile &file) : expected(file.getEtag()) {
  constexpr size_t kSha1Digits = 40, kSha256Digits = 64;
  if (isHexadecimal(expected, kSha256Digits))
    digests.push_back(std::make_unique<Digest>(getCrypto().getSha256(), ""));
  // Git hashes a header first. To huggingface_hub an ETag is only a name, so a mirror need not.
  if (isHexadecimal(expected, kSha1Digits))
    for (const std::string &prefix : {fmt::format("blob {}{}", file.bytes, '\0'), std::string()})
      digests.push_back(std::make_unique<Digest>(getCrypto().getSha1(), prefix));
}

Verifier::~Verifier() = default;

void Verifier::add(std::span<const std::byte> data) {
  for (const std::unique_ptr<Digest> &digest : digests)
    digest->add(data);
}

bool Verifier::finish() {
  return digests.empty() ||
         std::ranges::any_of(digests, [&](auto &digest) { return digest->finish() == expected; });
}

} // namespace eve::runtime::hub
