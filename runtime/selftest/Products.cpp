#include "runtime/selftest/Checks.h"
#include "runtime/support/Half.h"
#include "runtime/support/Random.h"

#include <fmt/format.h>

#include <cstring>

namespace eve::runtime {
namespace {

using program::Gemm;

struct Shape {
  int64_t rows, columns, depth, batches;
  /// Elements before the first, and after each row or column. One of them spoils all alignment.
  int64_t gap;
};

constexpr Shape kShapes[] = {{48, 40, 32, 1, 0}, {16, 24, 8, 3, 8}, {5, 7, 3, 2, 1},
                             {1, 24, 16, 1, 0},  {9, 1, 5, 2, 1},   {6, 4, 1, 1, 1},
                             {1, 1, 19, 3, 0}};

/// As a weight's gradient is, so that the library splits the depth and uses its workspace.
constexpr Shape kDeepShape{8, 64, 16384, 1, 0};

enum class Addend : uint8_t { None, Apart, InPlace };

int64_t getBytes(Gemm::Element element) { return element == Gemm::F32 ? 4 : 2; }

std::string_view getName(Gemm::Element element) {
  return std::array{"fp32", "bf16", "fp16"}.at(element);
}

/// Twice the rounding of a narrow result. In fp32 it is far below what TF32 would cause, unless the
/// sum is deep: tensor cores cut off up to 2^-23 of it with every 8 or 16 terms.
double getTolerance(Gemm::Element result, int64_t depth) {
  return std::max(std::array{1e-5, 0x1p-7, 0x1p-10}.at(result), 0x1p-26 * double(depth));
}

std::vector<float> widen(std::span<const std::byte> bytes, Gemm::Element element) {
  std::vector<float> values;
  for (size_t offset = 0; offset < bytes.size(); offset += getBytes(element)) {
    uint32_t bits = 0;
    std::memcpy(&bits, &bytes[offset], getBytes(element));
    if (element != Gemm::F32)
      bits = element == Gemm::BF16 ? widenBfloat16(bits) : widenFloat16(bits);
    values.push_back(std::bit_cast<float>(bits));
  }
  return values;
}

/// A matrix in a variable of its own, all of whose elements are random, gaps included.
struct Operand {
  Operand(program::Program &program, Gemm::Element element, int64_t rows, int64_t columns,
          const Shape &shape, bool isRowMajor)
      : name(std::to_string(program.variables_size())), start(shape.gap) {
    int64_t line = (isRowMajor ? columns : rows) + shape.gap;
    matrix.set_element(element);
    matrix.set_down(isRowMajor ? line : 1);
    matrix.set_across(isRowMajor ? 1 : line);
    matrix.set_batch(line * (isRowMajor ? rows : columns));
    address.set_variable(program.variables_size());
    address.set_offset(start * getBytes(element));

    // The sign and the fraction are drawn, and the exponent is that of 1.
    uint64_t drawn = std::array{0x807fffffU, 0x807fU, 0x83ffU}.at(element);
    uint64_t one = std::array{0x3f800000U, 0x3f80U, 0x3c00U}.at(element);
    bytes.resize((start + shape.batches * matrix.batch()) * getBytes(element));
    for (size_t offset = 0; offset < bytes.size(); offset += getBytes(element)) {
      uint64_t bits = (mixBits(mixBits(address.variable()) + offset) & drawn) | one;
      std::memcpy(&bytes[offset], &bits, getBytes(element));
    }
    values = widen(bytes, element);
    program::Variable &variable = *program.add_variables();
    variable.set_name(name);
    variable.set_bytes(std::ssize(bytes));
  }

  int64_t locate(int64_t batch, int64_t row, int64_t column) const {
    return start + batch * matrix.batch() + row * matrix.down() + column * matrix.across();
  }

  std::string name;
  int64_t start;
  Gemm::Matrix matrix;
  program::Address address;
  std::vector<std::byte> bytes;
  std::vector<float> values;
};

struct Case {
  /// Also that of its entry.
  std::string name;
  /// In the order of a launch's arguments. The result is the last.
  std::vector<Operand> operands;
  std::vector<float> expected;
  double tolerance = 0;
};

std::vector<float> multiplyPlainly(const Gemm &gemm, const std::vector<Operand> &operands) {
  const Operand &lhs = operands[0], &rhs = operands[1], &addend = operands[2];
  std::vector<float> result = operands.back().values;
  for (int64_t batch = 0; batch < gemm.batches(); ++batch) {
    for (int64_t row = 0; row < gemm.rows(); ++row) {
      for (int64_t column = 0; column < gemm.columns(); ++column) {
        int64_t place = operands.back().locate(batch, row, column);
        double sum = gemm.has_addend() ? addend.values[place] : 0;
        for (int64_t k = 0; k < gemm.depth(); ++k)
          sum += double{lhs.values[lhs.locate(batch, row, k)]} *
                 rhs.values[rhs.locate(batch, k, column)];
        result[place] = static_cast<float>(sum);
      }
    }
  }
  return result;
}

/// Bits 0, 1 and 2 of `orders` make the left side, the right side and the result row-major.
Case addCase(program::Program &program, Gemm::Element factors, Gemm::Element result,
             const Shape &shape, unsigned orders, Addend addend) {
  auto isRowMajor = [&](int side) { return (orders >> side & 1) != 0; };
  auto spell = [&](int side) { return isRowMajor(side) ? 'R' : 'C'; };
  Case added{fmt::format("{}x{}x{}x{} {}{}{}{}", shape.batches, shape.rows, shape.columns,
                         shape.depth, spell(0), spell(1), spell(2),
                         std::array{"", " plus addend", " in place"}.at(size_t(addend)))};
  std::vector<Operand> &operands = added.operands;
  operands.emplace_back(program, factors, shape.rows, shape.depth, shape, isRowMajor(0));
  operands.emplace_back(program, factors, shape.depth, shape.columns, shape, isRowMajor(1));
  operands.emplace_back(program, result, shape.rows, shape.columns, shape, isRowMajor(2));
  if (addend == Addend::Apart)
    operands.emplace_back(program, result, shape.rows, shape.columns, shape, isRowMajor(2));
  else if (addend == Addend::InPlace)
    operands.push_back(operands.back());

  program::Entry &entry = *program.add_entries();
  entry.set_name(added.name);
  program::Command &command = *entry.add_commands();
  command.set_source("the self-test");
  command.mutable_launch()->set_kernel(program.kernels_size());
  for (const Operand &operand : operands)
    *command.mutable_launch()->add_arguments() = operand.address;

  program::Kernel &kernel = *program.add_kernels();
  kernel.set_name(added.name);
  Gemm &gemm = *kernel.mutable_gemm();
  gemm.set_rows(shape.rows);
  gemm.set_columns(shape.columns);
  gemm.set_depth(shape.depth);
  gemm.set_batches(shape.batches);
  *gemm.mutable_lhs() = operands[0].matrix;
  *gemm.mutable_rhs() = operands[1].matrix;
  *gemm.mutable_result() = operands[2].matrix;
  gemm.set_has_addend(addend != Addend::None);
  added.expected = multiplyPlainly(gemm, operands);
  added.tolerance = getTolerance(result, shape.depth);
  return added;
}

void checkMix(Gemm::Element factors, Gemm::Element result, const DeviceOpener &open,
              Findings &findings) {
  std::string subject = fmt::format("cuBLASLt, {} to {}", getName(factors), getName(result));
  findings.runPart(subject, [&] {
    program::Program program;
    std::vector<Case> cases;
    for (const Shape &shape : kShapes)
      for (unsigned orders = 0; orders < 8; ++orders)
        for (Addend addend : {Addend::None, Addend::Apart, Addend::InPlace})
          cases.push_back(addCase(program, factors, result, shape, orders, addend));
    cases.push_back(addCase(program, factors, result, kDeepShape, 0b101, Addend::None));
    cases.push_back(addCase(program, factors, result, kDeepShape, 0b110, Addend::InPlace));

    std::unique_ptr<Device> device = open(program);
    for (int round = 1; round <= kSelfTestRounds; ++round) {
      for (const Case &tried : cases) {
        for (const Operand &operand : tried.operands)
          device->write(operand.name, operand.bytes, 0);
        device->run(tried.name);
        std::vector<std::byte> found(tried.operands.back().bytes.size());
        device->read(tried.operands.back().name, found, 0);
        findings.add(subject, measureError(widen(found, result), tried.expected), tried.tolerance,
                     fmt::format("{} in run {}", tried.name, round));
      }
    }
  });
}

} // namespace

void checkProducts(std::string_view precision, const DeviceOpener &open, Findings &findings) {
  checkMix(Gemm::F32, Gemm::F32, open, findings);
  for (Gemm::Element narrow : {Gemm::BF16, Gemm::F16}) {
    if (getName(narrow) == precision) {
      checkMix(narrow, narrow, open, findings);
      checkMix(narrow, Gemm::F32, open, findings);
    }
  }
}

} // namespace eve::runtime
