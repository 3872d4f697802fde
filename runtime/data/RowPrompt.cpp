#include "runtime/data/RowPrompt.h"

#include "runtime/program/program.pb.h"
#include "runtime/support/Error.h"
#include "runtime/support/Text.h"

namespace eve::runtime {

using program::Rows;

/// The scored piece that the model writes.
static int findAnswer(const Rows &rows, const RowFormat::Fields &fields) {
  std::optional<int> answer;
  for (int index = 0; index < rows.pieces_size(); ++index) {
    const Rows::Piece &piece = rows.pieces(index);
    if (!piece.is_scored() || !piece.has_field())
      continue;
    answer = index;
    if (fields[piece.field()].empty() &&
        !rows.fields(static_cast<int>(piece.field())).is_optional())
      break;
  }
  if (!answer)
    fail("the model's rows score no field, so it has nothing to write");
  return *answer;
}

RowPrompt::RowPrompt(const RowFormat &format, const RowFormat::Fields &fields) {
  const Rows &rows = format.getRows();
  int answer = findAnswer(rows, fields);
  const Rows::Piece &piece = rows.pieces(answer);
  const Rows::Field &field = rows.fields(static_cast<int>(piece.field()));
  for (RowFormat::Element element : format.layOut(fields, nullptr, answer + 1))
    tokens.push_back(element.token);
  if (tokens.empty())
    failUsage("this model's rows start with the field \"{}\", so it needs a prompt", field.name());
  given = fields[piece.field()];
  isText = field.is_text();
  limit = field.limit();
  offset = static_cast<int32_t>(piece.offset());
  if (answer + 1 < rows.pieces_size())
    if (const Rows::Piece &next = rows.pieces(answer + 1); next.is_scored() && next.has_id())
      end = static_cast<int32_t>(next.id());
}

int findPromptField(const RowFormat &format) {
  const Rows &rows = format.getRows();
  auto found = static_cast<int>(
      rows.pieces(findAnswer(rows, RowFormat::Fields(rows.fields_size()))).field());
  std::vector<std::string> names;
  for (int index = 0; index < rows.fields_size(); ++index) {
    if (!rows.fields(index).is_optional() && !format.isAnswer(index)) {
      found = index;
      names.push_back(rows.fields(index).name());
    }
  }
  if (names.size() > 1)
    failUsage(
        "this model's prompt has the fields {}. Pass them as a JSON object, with --prompt-row",
        formatList(names));
  return found;
}

} // namespace eve::runtime
