// Carries out a model's `rows` block on one record.
#pragma once

#include "runtime/program/program.pb.h"
#include "runtime/tokenizer/Tokenizer.h"

#include <functional>
#include <map>
#include <optional>

namespace eve::runtime {

class RowFormat {
public:
  /// The ids of each field.
  using Fields = std::vector<std::vector<int32_t>>;
  /// Gives a number in [0, 1) for each `chance`, by its index. If null, all come true.
  using Draw = std::function<double(int64_t chance)>;

  static constexpr int32_t kNotScored = -1;
  struct Element {
    int32_t token;
    /// What the position before it is to predict.
    int32_t target;
  };

  /// `options` are by the names of their variables. Only fields of text need a `tokenizer`.
  RowFormat(const program::Rows &rows, std::map<std::string, double> options,
            std::shared_ptr<const Tokenizer> tokenizer);

  const program::Rows &getRows() const { return rows; }

  /// Refuses what is not JSON, lacks a field, or has an id that the model does not. A prompt may
  /// lack the fields that the model is to write.
  Fields parse(std::string_view record, bool isPrompt = false) const;
  /// The index of the first `require` that does not hold.
  std::optional<int> findFailedFilter(const Fields &fields) const;
  /// Lays out the first `pieces`, or all.
  std::vector<Element> layOut(const Fields &fields, const Draw &draw = nullptr,
                              int pieces = INT32_MAX) const;

  /// Whether only scored pieces have the field.
  bool isAnswer(int field) const;

private:
  double evaluate(const program::Rows::Formula &formula, const Fields &fields,
                  const Draw &draw) const;

  const program::Rows &rows;
  std::map<std::string, double> options;
  std::shared_ptr<const Tokenizer> tokenizer;
};

} // namespace eve::runtime
