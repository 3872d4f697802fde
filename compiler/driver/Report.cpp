#include "compiler/driver/Report.h"

#include "compiler/driver/Traffic.h"
#include "runtime/program/Abi.h"
#include "runtime/program/Queries.h"
#include "runtime/program/Shares.h"
#include "runtime/support/Text.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace eve {

using runtime::formatBytes;
using runtime::formatCount;

namespace {

struct RankUse {
  int64_t parameters = 0;
  runtime::MemoryUse memory;
  int64_t sentBytes = 0;
};

/// Padding included.
int64_t countHeldParameters(const program::Program &program, const runtime::Place &place) {
  int64_t count = 0;
  for (const program::Variable &variable : program.variables())
    if (variable.role() == program::Variable::PARAMETER)
      count += runtime::getHeldRun(variable, place).count;
  return count;
}

/// A launch with the default flags.
struct Launch {
  Launch(const program::Program &program, int64_t ranks) {
    mesh = {.ep = program.mesh().ep(), .tp = program.mesh().tp()};
    mesh.dp = ranks / (mesh.ep * mesh.tp);
    for (const program::Variable &variable : program.variables())
      if (variable.option().flag() == "grad_accum")
        microSteps = static_cast<int64_t>(variable.option().default_value());
    traffic = getStepTraffic(program, mesh, microSteps);
    int64_t sent = 0;
    for (const Traffic &kind : make_second_range(traffic))
      sent += kind.bytes;
    for (runtime::Place place = mesh; place.rank < ranks; ++place.rank)
      uses.push_back(
          {countHeldParameters(program, place), runtime::getTrainingMemory(program, place), sent});
  }

  int64_t getPeakBytes() const {
    return *max_element(map_range(uses, [](const RankUse &use) { return use.memory.getTotal(); }));
  }

  runtime::Place mesh;
  int64_t microSteps = 1;
  std::map<std::string, Traffic> traffic;
  /// By rank.
  std::vector<RankUse> uses;
};

} // namespace

using Row = std::vector<std::string>;

/// The first column is flush left, and the others flush right.
static void printTable(ArrayRef<Row> rows, raw_ostream &out) {
  std::vector<unsigned> widths(rows.front().size());
  for (const Row &row : rows)
    for (auto [width, cell] : zip_equal(widths, row))
      width = std::max<unsigned>(width, cell.size());
  out << "\n";
  for (const Row &row : rows) {
    out << left_justify(row.front(), widths.front());
    for (auto [width, cell] : drop_begin(zip_equal(widths, row)))
      out << "  " << right_justify(cell, width);
    out << "\n";
  }
}

/// Neighbours that read alike share a row.
static void printRanks(const Launch &launch, raw_ostream &out) {
  std::vector<Row> rows{
      {"ranks", "parameters", "weights", "gradients", "state", "activations", "peak", "sent"}};
  bool offloads = launch.uses.front().memory.onHost > 0;
  if (offloads)
    rows.front().emplace_back("on the host");
  size_t first = 0;
  for (auto [rank, use] : enumerate(launch.uses)) {
    Row row{std::to_string(rank), formatCount(use.parameters)};
    const runtime::MemoryUse &memory = use.memory;
    for (int64_t bytes : {memory.parameters, memory.gradients, memory.state, memory.working,
                          memory.getTotal(), use.sentBytes})
      row.push_back(formatBytes(bytes));
    if (offloads)
      row.push_back(formatBytes(memory.onHost));
    if (equal(drop_begin(row), drop_begin(rows.back()))) {
      rows.back().front() = formatv("{0}-{1}", first, rank);
    } else {
      rows.push_back(row);
      first = rank;
    }
  }
  printTable(rows, out);
}

void printReport(const program::Program &program, int64_t ranks, raw_ostream &out) {
  Launch launch(program, ranks);
  const runtime::Place &mesh = launch.mesh;
  out << formatv("{0}: {1}, for {2} in {3}\n", program.name(),
                 formatCount(runtime::countParameters(program).all, "parameter"),
                 program.target().kind(), program.precision());
  out << formatv("{0}: dp={1}, ep={2}, tp={3}, with ZeRO stage {4}\n", formatCount(ranks, "rank"),
                 mesh.dp, mesh.ep, mesh.tp, program.mesh().zero());
  out << formatv("A step: {0} of {1} × {2} tokens on {3}\n",
                 formatCount(launch.microSteps, "micro-step"), program.batch_size(),
                 program.block_size(), formatCount(mesh.getSize(runtime::kDataRanks), "data rank"));
  printRanks(launch, out);

  std::vector<Row> rows{{"in a step, on each rank", "times", "sent"}};
  for (const auto &[name, kind] : launch.traffic)
    rows.push_back({name, formatCount(kind.collectives), formatBytes(kind.bytes)});
  if (rows.size() > 1)
    printTable(rows, out);
}

void printJsonReport(const program::Program &program, int64_t ranks, raw_ostream &out) {
  Launch launch(program, ranks);
  runtime::ParameterCount parameters = runtime::countParameters(program);
  json::OStream json(out, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("parameters", parameters.all);
    json.attribute("trained_parameters", parameters.trained);
    json.attribute("flops_per_micro_step", runtime::getFlops(program, abi::entry::kMicroStep));
    json.attribute("micro_steps", launch.microSteps);
    json.attribute("peak_bytes", launch.getPeakBytes());
    json.attribute("mesh", json::Object{{"dp", launch.mesh.dp},
                                        {"ep", launch.mesh.ep},
                                        {"tp", launch.mesh.tp},
                                        {"zero", program.mesh().zero()}});
    json.attributeObject("collectives", [&] {
      for (const auto &[name, kind] : launch.traffic)
        json.attribute(name, json::Object{{"times", kind.collectives}, {"sent_bytes", kind.bytes}});
    });
    json.attributeArray("ranks", [&] {
      for (const RankUse &use : launch.uses)
        json.value(json::Object{{"parameters", use.parameters},
                                {"weight_bytes", use.memory.parameters},
                                {"gradient_bytes", use.memory.gradients},
                                {"state_bytes", use.memory.state},
                                {"activation_bytes", use.memory.working},
                                {"peak_bytes", use.memory.getTotal()},
                                {"host_bytes", use.memory.onHost},
                                {"sent_bytes", use.sentBytes}});
    });
  });
  out << "\n";
}

} // namespace eve
