#include "runtime/tokenizer/Pipeline.h"

#include "runtime/support/Error.h"
#include "runtime/tokenizer/Cuts.h"
#include "runtime/tokenizer/WordCache.h"

#include <mutex>

namespace eve::runtime::tokenizer {
namespace {

class IdWriter final : public WordSink {
public:
  IdWriter(const WordEncoder &encoder, WordCache &cache, std::vector<int32_t> &ids)
      : encoder(encoder), cache(cache), ids(ids) {}

  void addToken(int32_t id) override { ids.push_back(id); }
  void addWord(std::string_view word) override {
    for (size_t length = 0; !word.empty(); word.remove_prefix(length)) {
      length = word.size() > WordCache::kLongestWord ? encoder.findSeam(word) : word.size();
      std::string_view part = word.substr(0, length);
      cache.append(part, ids, [&] { encoder.encode(part, ids); });
    }
  }

private:
  const WordEncoder &encoder;
  WordCache &cache;
  std::vector<int32_t> &ids;
};

/// Lends each thread a cache of its own for a while.
class CachePool {
public:
  std::unique_ptr<WordCache> take() {
    std::scoped_lock lock(mutex);
    if (idle.empty())
      return std::make_unique<WordCache>();
    std::unique_ptr<WordCache> cache = std::move(idle.back());
    idle.pop_back();
    return cache;
  }

  void giveBack(std::unique_ptr<WordCache> cache) {
    std::scoped_lock lock(mutex);
    idle.push_back(std::move(cache));
  }

private:
  std::mutex mutex;
  std::vector<std::unique_ptr<WordCache>> idle;
};

class Pipeline final : public Tokenizer {
public:
  explicit Pipeline(Recipe given)
      : recipe(std::move(given)), size(recipe.getSize()), splitter(recipe), encoder(recipe),
        cuts(recipe, splitter, encoder) {}

  int32_t getSize() const override { return size; }
  bool hasSeparator() const override { return recipe.separator != kNoId; }
  int32_t getSeparator() const override {
    if (!hasSeparator())
      failUsage("the tokenizer {} does not say which token ends a document. Name one, or its id, "
                "with --separator",
                recipe.name);
    return recipe.separator;
  }

  size_t findCut(std::string_view text) const override { return cuts.find(text); }
  void append(std::string_view text, bool startsDocument,
              std::vector<int32_t> &ids) const override {
    std::unique_ptr<WordCache> cache = caches.take();
    IdWriter writer(encoder, *cache, ids);
    splitter.split(text, startsDocument, writer);
    caches.giveBack(std::move(cache));
  }

  std::string decode(int32_t id) const override;
  bool addsLeadingSpace() const override { return recipe.addsLeadingSpace; }
  std::vector<int32_t> getPromptStart() const override { return recipe.promptStart; }
  std::string getFingerprint() const override { return recipe.takeFingerprint(); }
  Files getFiles() const override { return recipe.save(recipe); }

private:
  Recipe recipe;
  int32_t size;
  WordSplitter splitter;
  WordEncoder encoder;
  CutFinder cuts;
  mutable CachePool caches;
};

std::string Pipeline::decode(int32_t id) const {
  auto added = std::ranges::lower_bound(recipe.addedTokens, id, {}, &AddedToken::id);
  if (added != recipe.addedTokens.end() && added->id == id)
    return replaceAll(splitter.spell(*added), recipe.spaceMark, " ");
  if (id < 0 || id >= std::ssize(recipe.tokens))
    return "";
  if (std::optional<char> byte = encoder.findFallback(id))
    return {*byte};
  return replaceAll(recipe.tokens[id], recipe.spaceMark, " ");
}

} // namespace

std::unique_ptr<Tokenizer> createPipeline(Recipe recipe) {
  return std::make_unique<Pipeline>(std::move(recipe));
}

} // namespace eve::runtime::tokenizer
