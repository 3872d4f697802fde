#include "runtime/data/RowFormat.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Json.h"
#include "runtime/support/Text.h"

#include <array>
#include <cmath>

namespace eve::runtime {
namespace {

using program::Rows;

Json parseObject(std::string_view text) {
  constexpr std::string_view kCure = "Each line must be one whole JSON object";
  Json record;
  try {
    record = Json::parse(text);
  } catch (const Json::parse_error &error) {
    // Its message starts with a position, and may go on to quote any amount of the text.
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(": ") + 2);
    fail("this is not JSON: at byte {}, {}. {}", error.byte,
         reason.substr(0, reason.find("; last read")), kCure);
  } catch (const Json::out_of_range &) {
    fail("this has a number that is too large for JSON");
  }
  if (!record.is_object())
    fail("this is a JSON {}. {}", record.type_name(), kCure);
  return record;
}

[[noreturn]] void failMissing(const Json &record, const std::string &name) {
  std::vector<std::string> keys;
  for (const auto &item : record.items())
    keys.push_back(item.key());
  if (record.contains(name))
    fail("the field \"{}\" is null. Fill it or drop the record, or make the field `optional = "
         "true` in the model's `rows`",
         name);
  fail("the field \"{}\" is missing; the record has {}. Add it, or change the model's `rows`", name,
       keys.empty() ? "no fields" : formatList(keys));
}

std::vector<int32_t> readIds(const Json &list, const Rows::Field &field) {
  if (!list.is_array())
    fail("the field \"{}\" must be a list of ids, but is a JSON {}", field.name(),
         list.type_name());
  std::vector<int32_t> ids;
  ids.reserve(list.size());
  for (const Json &id : list) {
    if (!id.is_number_integer() || id.get<uint64_t>() >= static_cast<uint64_t>(field.limit()))
      fail("{}[{}] is {}, but its ids are whole numbers from 0 to {}. Mend the record{}",
           field.name(), ids.size(),
           id.is_number() ? id.dump() : fmt::format("a JSON {}", id.type_name()), field.limit() - 1,
           id.is_number_unsigned() ? ", or compile the model with a larger vocabulary" : "");
    ids.push_back(id.get<int32_t>());
  }
  return ids;
}

std::vector<int32_t> readText(const Json &text, const Rows::Field &field,
                              const Tokenizer &tokenizer) {
  if (!text.is_string())
    fail("the field \"{}\" must be a string, but is a JSON {}", field.name(), text.type_name());
  return tokenizer.encode(text.get_ref<const std::string &>());
}

double applyFunction(std::string_view function, const std::array<double, 3> &inputs) {
  using Body = double (*)(double, double);
  static const std::map<std::string_view, Body> kFunctions{
      {"to_float", [](double a, double) { return a; }},
      {"to_int", [](double a, double) { return std::trunc(a); }},
      {"floor", [](double a, double) { return std::floor(a); }},
      {"neg", [](double a, double) { return -a; }},
      {"abs", [](double a, double) { return std::abs(a); }},
      {"add", [](double a, double b) { return a + b; }},
      {"sub", [](double a, double b) { return a - b; }},
      {"mul", [](double a, double b) { return a * b; }},
      {"div", [](double a, double b) { return a / b; }},
      {"max", [](double a, double b) { return std::max(a, b); }},
      {"min", [](double a, double b) { return std::min(a, b); }},
      {"eq", [](double a, double b) -> double { return a == b; }},
      {"ne", [](double a, double b) -> double { return a != b; }},
      {"lt", [](double a, double b) -> double { return a < b; }},
      {"le", [](double a, double b) -> double { return a <= b; }},
      {"not", [](double a, double) -> double { return a == 0; }},
      {"and", [](double a, double b) -> double { return a != 0 && b != 0; }},
      {"or", [](double a, double b) -> double { return a != 0 || b != 0; }},
  };
  if (function == "select")
    return inputs[inputs[0] != 0 ? 1 : 2];
  // Rounded as the model's constants are, so that `1 / 10 <= 0.1` holds.
  return static_cast<float>(kFunctions.at(function)(inputs[0], inputs[1]));
}

} // namespace

RowFormat::RowFormat(const Rows &rows, std::map<std::string, double> options,
                     std::shared_ptr<const Tokenizer> given)
    : rows(rows), options(std::move(options)), tokenizer(std::move(given)) {
  for (const Rows::Field &field : rows.fields()) {
    if (field.is_text() && !tokenizer)
      failUsage("the model reads the field \"{}\" as text, which needs a tokenizer. Pass "
                "--tokenizer bytes, or a tokenizer's file, folder or hub id",
                field.name());
    if (field.is_text() && tokenizer->getSize() > field.limit())
      fail("the tokenizer has {} ids, but the model has only {} for the field \"{}\". Compile the "
           "model with a larger vocabulary",
           tokenizer->getSize(), field.limit(), field.name());
  }
}

bool RowFormat::isAnswer(int field) const {
  return std::ranges::none_of(rows.pieces(), [&](const Rows::Piece &piece) {
    return piece.has_field() && piece.field() == field && !piece.is_scored();
  });
}

RowFormat::Fields RowFormat::parse(std::string_view text, bool isPrompt) const {
  Json record = parseObject(text);
  Fields fields(rows.fields_size());
  for (int index = 0; index < rows.fields_size(); ++index) {
    const Rows::Field &field = rows.fields(index);
    auto value = record.find(field.name());
    if (value != record.end() && !value->is_null())
      fields[index] =
          field.is_text() ? readText(*value, field, *tokenizer) : readIds(*value, field);
    else if (!field.is_optional() && !(isPrompt && isAnswer(index)))
      failMissing(record, field.name());
  }
  return fields;
}

double RowFormat::evaluate(const Rows::Formula &formula, const Fields &fields,
                           const Draw &draw) const {
  std::array<double, 3> inputs{};
  for (int index = 0; index < formula.inputs_size(); ++index)
    inputs.at(index) = evaluate(formula.inputs(index), fields, draw);
  switch (formula.kind_case()) {
  case Rows::Formula::kOption:
    return static_cast<float>(options.at(formula.option()));
  case Rows::Formula::kCount:
    return static_cast<double>(fields[formula.count()].size());
  case Rows::Formula::kChance:
    return !draw || draw(formula.chance()) < inputs[0] ? 1 : 0;
  case Rows::Formula::kFunction:
    return applyFunction(formula.function(), inputs);
  default:
    return formula.number();
  }
}

std::optional<int> RowFormat::findFailedFilter(const Fields &fields) const {
  for (int index = 0; index < rows.filters_size(); ++index)
    if (evaluate(rows.filters(index).condition(), fields, nullptr) == 0)
      return index;
  return std::nullopt;
}

std::vector<RowFormat::Element> RowFormat::layOut(const Fields &fields, const Draw &draw,
                                                  int pieces) const {
  std::vector<Element> elements;
  for (int index = 0; index < std::min(pieces, rows.pieces_size()); ++index) {
    const Rows::Piece &piece = rows.pieces(index);
    if (evaluate(piece.condition(), fields, draw) == 0)
      continue;
    auto constant = static_cast<int32_t>(piece.id());
    for (int32_t id : piece.has_field() ? std::span<const int32_t>(fields[piece.field()])
                                        : std::span<const int32_t>(&constant, 1))
      elements.push_back(
          {static_cast<int32_t>(piece.offset()) + id, piece.is_scored() ? id : kNotScored});
  }
  return elements;
}

} // namespace eve::runtime
