#include "runtime/exchange/Import.h"

#include "runtime/program/Selector.h"
#include "runtime/support/Error.h"
#include "runtime/weights/Transfer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace eve::runtime {
namespace {

using program::Start;
using Shape = std::span<const int64_t>;

constexpr auto kNothing = std::bit_cast<uint32_t>(std::numeric_limits<float>::quiet_NaN());

bool isFloat(const StoredTensor &tensor) {
  return tensor.dtype == "F32" || tensor.dtype == "BF16" || tensor.dtype == "F16";
}

/// Whether `whole` has `elements`, in rows like those of `part`.
bool holdsParts(Shape whole, int64_t elements, Shape part) {
  for (int64_t size : whole)
    elements = size > 0 && elements % size == 0 ? elements / size : 0;
  while (!part.empty() && part.front() == 1)
    part = part.subspan(1);
  Shape row = part.subspan(part.empty() ? 0 : 1);
  return elements == 1 && row.size() <= whole.size() &&
         std::ranges::equal(row, whole.last(row.size()));
}

/// Whether a rule lets `corner` fill only a part of `whole`.
bool isAllowedCorner(Shape corner, Shape whole, const Start &start) {
  return start.use() == Start::OVERLAID && std::ranges::equal(corner, whole, std::less_equal()) &&
         std::ranges::all_of(start.fixed_dimensions(),
                             [&](int dimension) { return corner[dimension] == whole[dimension]; });
}

void readFloats(const TensorReader &file, const std::string &name, int64_t first,
                std::span<uint32_t> values) {
  readSlot(file, {{name}, "F32"}, first * static_cast<int64_t>(sizeof(float)), values);
}

void refuseNaN(const TensorReader &file, const std::string &name,
               std::span<const uint32_t> values) {
  if (std::ranges::any_of(values, [](uint32_t v) { return std::isnan(std::bit_cast<float>(v)); }))
    fail("{}: {} holds NaN. Use weights from before they diverged", file.getName(), name);
}

} // namespace

Import::Import(WeightsFiles opened, const program::Exchange &exchange,
               std::vector<TensorSlot> modelSlots, bool appliesInitRules)
    : files(std::move(opened)) {
  for (const auto &[name, tensor] : files.base->getTensors())
    unwrapped.emplace(unwrapName(name), name);
  std::map<std::string, Start> starts;
  if (appliesInitRules)
    for (const Start &start : exchange.starts())
      starts[start.variable()] = start;
  std::set<std::string> added = getAddedVariables(exchange);
  std::map<std::string, std::vector<Source>> sources = listSources(exchange, modelSlots);

  for (TensorSlot &slot : modelSlots) {
    Start::Use use = starts[slot.variable].use();
    bool mayBeAbsent = use == Start::OVERLAID || added.contains(slot.variable);
    std::map<std::string, Origin> found;
    for (const std::string &name : slot.names)
      if (std::optional<Origin> origin = find(name, sources[name]))
        found.emplace(name, *origin);
    auto isAdapted = [&](const auto &each) { return each.second.file == files.adapter.get(); };
    if (std::ranges::any_of(found, isAdapted))
      std::erase_if(found, std::not_fn(isAdapted));

    if (use == Start::UNUSED) {
      if (!found.empty())
        unused.push_back(slot.names.front());
      continue;
    }
    for (auto &[name, origin] : found) {
      origin.refusesNaN = mayBeAbsent;
      add(name, slot, origin, starts[slot.variable]);
    }
    if (found.empty() && mayBeAbsent) {
      absent.push_back(slot.names.front());
      tensors[slot.names.front()] = {"F32", slot.shape};
      origins[slot.names.front()] = {};
    }
    slots.push_back(std::move(slot));
  }
  refusePartialWrappers(exchange);
  addExtras(exchange);
}

/// The rest would start afresh, or come from another training, and change the model in silence.
void Import::refusePartialWrappers(const program::Exchange &exchange) const {
  std::map<std::string, const program::Wrapper *> owners;
  for (const program::Wrapper &wrapper : exchange.wrappers())
    for (const std::string &variable : wrapper.variables())
      owners[variable] = &wrapper;
  // For each wrapper, one of its tensors from each file. Null stands for no file.
  std::map<const program::Wrapper *, std::map<const TensorReader *, std::string>> examples;
  for (const TensorSlot &slot : slots)
    for (const std::string &name : slot.names)
      if (owners.contains(slot.variable) && origins.contains(name))
        examples[owners[slot.variable]].emplace(origins.at(name).file, name);

  for (auto &[wrapper, byFile] : examples) {
    if (byFile.size() == 1)
      continue;
    bool isAdapted = files.adapter && byFile.contains(files.adapter.get());
    const TensorReader *file = isAdapted ? files.adapter.get() : files.base.get();
    std::string present = byFile.extract(file).mapped();
    fail("{} has {}, but {} is missing. A file must have all tensors of a {}, or none",
         file->getName(), present, byFile.begin()->second, wrapper->kind());
  }
}

std::optional<Import::Origin> Import::find(const std::string &name,
                                           std::span<const Source> sources) {
  std::optional<Origin> origin;
  for (Source source : sources) {
    if (!files.base->getTensors().contains(source.name)) {
      if (!unwrapped.contains(source.name))
        continue;
      source.name = unwrapped[source.name];
    }
    origin = {files.base.get(), source};
    used.emplace(origin->file, source.name);
    break;
  }
  if (files.adapter && files.adapter->getTensors().contains(name)) {
    origin = {files.adapter.get(), {name}};
    used.emplace(origin->file, name);
  }
  return origin;
}

void Import::add(const std::string &name, const TensorSlot &slot, Origin origin,
                 const Start &start) {
  StoredTensor tensor = origin.file->getTensors().at(origin.source.name);
  if (origin.source.elements > 0) {
    if (holdsParts(tensor.shape, origin.source.elements, slot.shape))
      tensor.shape = slot.shape;
    else if (tensor.shape == slot.shape) // It lacks the others' parts, and must not pass.
      tensor.shape.insert(tensor.shape.begin(), 1);
  } else if (isFloat(tensor) && tensor.shape != slot.shape &&
             isAllowedCorner(tensor.shape, slot.shape, start)) {
    origin.isCorner = true;
    tensor.shape = slot.shape;
    grown.push_back(name);
  }
  if (origin.refusesNaN && isFloat(tensor))
    tensor.dtype = "F32";
  tensors[name] = tensor;
  origins[name] = origin;
}

void Import::addExtras(const program::Exchange &exchange) {
  program::Selector unwanted({exchange.ignored().begin(), exchange.ignored().end()});
  for (const TensorReader *file : {files.base.get(), files.adapter.get()}) {
    if (!file)
      continue;
    for (const auto &[name, tensor] : file->getTensors()) {
      if (used.contains({file, name}))
        continue;
      if (unwanted.picks({{name, unwrapName(name)}}, tensor.shape))
        ignored.push_back(name);
      else
        tensors.emplace(name, tensor);
    }
  }
}

std::string Import::getName() const {
  return files.adapter ? fmt::format("{} over {}", files.adapter->getName(), files.base->getName())
                       : files.base->getName();
}

void Import::read(const std::string &tensor, int64_t offset, std::span<std::byte> data) const {
  const Origin &origin = origins.at(tensor);
  const auto &[name, elements, start] = origin.source;
  int64_t elementBytes = getDtypeBytes(tensors.at(tensor).dtype);
  if (origin.file && !origin.refusesNaN)
    return origin.file->read(name, start * elementBytes + offset, data);

  std::vector<uint32_t> values(data.size() / sizeof(uint32_t), kNothing);
  if (origin.isCorner) {
    readCorner(origin, tensors.at(tensor).shape, offset / elementBytes, values);
  } else if (origin.file) {
    readFloats(*origin.file, name, start + offset / elementBytes, values);
    refuseNaN(*origin.file, name, values);
  }
  std::memcpy(data.data(), values.data(), data.size());
}

/// Reads, row by row, those of the model's elements from `first` on that the file has.
void Import::readCorner(const Origin &origin, Shape shape, int64_t first,
                        std::span<uint32_t> values) const {
  Shape corner = origin.file->getTensors().at(origin.source.name).shape;
  for (int64_t done = 0; done < std::ssize(values);) {
    int64_t column = (first + done) % shape.back();
    int64_t count = std::min(shape.back() - column, std::ssize(values) - done);
    int64_t place = 0, stride = 1, index = first + done;
    bool isInside = true;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis], stride *= corner[axis]) {
      isInside = isInside && index % shape[axis] < corner[axis];
      place += index % shape[axis] * stride;
    }
    if (isInside) {
      std::span row = values.subspan(done, std::min(count, corner.back() - column));
      readFloats(*origin.file, origin.source.name, place, row);
      refuseNaN(*origin.file, origin.source.name, row);
    }
    done += count;
  }
}

} // namespace eve::runtime
