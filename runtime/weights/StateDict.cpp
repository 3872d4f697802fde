#include "runtime/weights/StateDict.h"

#include "runtime/support/Text.h"

#include <algorithm>

namespace eve::runtime {
namespace {

using Kind = Pickled::Kind;

struct TorchType {
  std::string_view storage, dtype;
  /// As safetensors spells it.
  std::string_view name;
  int64_t bytes;
};

constexpr TorchType kTypes[] = {
    {"torch.FloatStorage", "torch.float32", "F32", 4},
    {"torch.HalfStorage", "torch.float16", "F16", 2},
    {"torch.BFloat16Storage", "torch.bfloat16", "BF16", 2},
    {"torch.DoubleStorage", "torch.float64", "F64", 8},
    {"torch.LongStorage", "torch.int64", "I64", 8},
    {"torch.IntStorage", "torch.int32", "I32", 4},
    {"torch.ShortStorage", "torch.int16", "I16", 2},
    {"torch.CharStorage", "torch.int8", "I8", 1},
    {"torch.ByteStorage", "torch.uint8", "U8", 1},
    {"torch.BoolStorage", "torch.bool", "BOOL", 1},
    {"torch.ComplexFloatStorage", "torch.complex64", "C64", 8},
    {"torch.storage.UntypedStorage", "torch.uint8", "U8", 1},
    {"", "torch.uint16", "U16", 2},
    {"", "torch.uint32", "U32", 4},
    {"", "torch.uint64", "U64", 8},
    {"", "torch.float8_e4m3fn", "F8_E4M3", 1},
    {"", "torch.float8_e5m2", "F8_E5M2", 1},
};

constexpr std::string_view kTensorMaker = "torch._utils._rebuild_tensor_v2";
/// Takes the type as its seventh argument.
constexpr std::string_view kTypedTensorMaker = "torch._utils._rebuild_tensor_v3";
constexpr std::string_view kParameterMakers[] = {"torch._utils._rebuild_parameter",
                                                 "torch._utils._rebuild_parameter_with_state"};
constexpr std::string_view kPlainGlobals[] = {
    "collections.OrderedDict", "collections.Counter", "__builtin__.set", "builtins.set",
    "_codecs.encode",          "torch.Size",          "torch.device",    kTensorMaker,
    kTypedTensorMaker};

/// Where checkpoints keep the model, the likeliest first.
constexpr std::string_view kModelKeys[] = {"model_state_dict", "state_dict", "model", "module"};

[[noreturn]] void refuse() {
  fail("a tensor in it is not as torch.save writes them. Download or save it again");
}

const TorchType *findType(std::string_view global) {
  const TorchType *type = std::ranges::find_if(kTypes, [&](const TorchType &each) {
    return each.storage == global || each.dtype == global;
  });
  return type == std::end(kTypes) ? nullptr : type;
}

const Pickled &getItem(const Pickled &holder, size_t index, Kind kind) {
  if (index >= holder.items.size() || holder.items[index]->kind != kind)
    refuse();
  return *holder.items[index];
}

const TorchType &getType(const Pickled &holder, size_t index) {
  const TorchType *type = findType(getItem(holder, index, Kind::Global).text);
  if (!type)
    refuse();
  return *type;
}

int64_t getSize(const Pickled &holder, size_t index) {
  int64_t size = getItem(holder, index, Kind::Integer).integer;
  if (size < 0)
    refuse();
  return size;
}

std::vector<int64_t> getSizes(const Pickled &holder, size_t index) {
  constexpr size_t kMostDimensions = 64;
  const Pickled &list = getItem(holder, index, Kind::List);
  if (list.items.size() > kMostDimensions)
    refuse();
  std::vector<int64_t> sizes(list.items.size());
  for (size_t each = 0; each < sizes.size(); ++each)
    sizes[each] = getSize(list, each);
  return sizes;
}

/// A storage's id is ("storage", type, key, device, elements).
std::string getKey(const Pickled &storage) {
  constexpr size_t kLongestKey = 64;
  std::string_view key = getItem(storage, 2, Kind::Text).text;
  if (key.size() > kLongestKey)
    refuse();
  return std::string(key);
}

/// The call that makes the tensor, if `object` is one.
const Pickled *findTensor(const Pickled &object) {
  if (object.kind != Kind::Call)
    return nullptr;
  if (std::ranges::count(kParameterMakers, object.text) > 0)
    return &getItem(object, 0, Kind::Call);
  return object.text == kTensorMaker || object.text == kTypedTensorMaker ? &object : nullptr;
}

/// The arguments are storage, offset, shape, strides, requires_grad and hooks.
TorchView readView(const Pickled &call) {
  constexpr size_t kTypeArgument = 6;
  const Pickled &storage = getItem(call, 0, Kind::Persistent);
  bool isTyped = call.text == kTypedTensorMaker;
  const TorchType &type = isTyped ? getType(call, kTypeArgument) : getType(storage, 1);
  TorchView view{{std::string(type.name), getSizes(call, 2)},
                 getKey(storage),
                 type.bytes,
                 getSize(call, 1),
                 getSizes(call, 3)};
  // A last argument may ask for the values to be negated.
  if (view.strides.size() != view.tensor.shape.size() ||
      call.items.size() != kTypeArgument + (isTyped ? 1 : 0))
    refuse();
  return view;
}

bool holdsTensors(const Pickled &dictionary) {
  return std::ranges::any_of(getEntries(dictionary),
                             [](const auto &entry) { return findTensor(*entry.second); });
}

} // namespace

void checkTorchGlobal(std::string_view name) {
  if (!findType(name) && std::ranges::count(kPlainGlobals, name) == 0 &&
      std::ranges::count(kParameterMakers, name) == 0)
    fail("it needs the Python object {}, and eve reads only tensors and plain data. If you trust "
         "the file, load it in PyTorch and save its state dict alone",
         name);
}

std::map<std::string_view, const Pickled *> getEntries(const Pickled &dictionary) {
  std::map<std::string_view, const Pickled *> entries;
  for (size_t key = 0; dictionary.kind == Kind::Dictionary && key < dictionary.items.size();
       key += 2)
    if (dictionary.items[key]->kind == Kind::Text)
      entries[dictionary.items[key]->text] = dictionary.items[key + 1];
  return entries;
}

std::optional<TorchView> readTensor(const Pickled &object) {
  const Pickled *call = findTensor(object);
  return call ? std::optional(readView(*call)) : std::nullopt;
}

const Pickled *findStateDict(const Pickled *root) {
  constexpr size_t kMostSearched = 100;
  std::map<std::string_view, const Pickled *> entries = getEntries(*root);
  for (std::string_view key : kModelKeys)
    if (entries.contains(key) && holdsTensors(*entries[key]))
      return entries[key];
  if (holdsTensors(*root))
    return root;
  std::vector<std::string> candidates;
  for (auto [key, value] : entries)
    if (entries.size() <= kMostSearched && holdsTensors(*value))
      candidates.emplace_back(key);
  if (candidates.empty())
    fail("it holds no state dict. Save one with torch.save(model.state_dict(), path)");
  if (candidates.size() > 1)
    fail("it holds several state dicts ({}). Save the one that you mean alone, or under the key "
         "'model'",
         formatList(candidates));
  return entries[candidates.front()];
}

std::map<std::string, TorchView> readStateDict(const Pickled &root) {
  std::map<std::string, TorchView> views;
  for (auto [name, value] : getEntries(*findStateDict(&root)))
    if (std::optional<TorchView> view = readTensor(*value))
      views.emplace(name, *view);
  return views;
}

std::map<std::string, int64_t> listStorages(const Pickle &pickle) {
  std::map<std::string, int64_t> storages;
  for (const Pickled &object : pickle.getObjects())
    if (object.kind == Kind::Persistent)
      storages[getKey(object)] = getType(object, 1).bytes;
  return storages;
}

} // namespace eve::runtime
