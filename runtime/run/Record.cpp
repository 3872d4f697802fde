#include "runtime/run/Record.h"

#include "runtime/support/Error.h"
#include "runtime/support/Json.h"

namespace eve::runtime {

static constexpr std::string_view kFormat = "eve-run";

std::string formatRecord(const Record &record) {
  const auto &[settings, progress] = record;
  Json flags = Json::object();
  for (const auto &[key, values] : settings.flags)
    flags[key] = values.size() == 1 ? Json(values.front()) : Json(values);
  const Place &mesh = settings.mesh;
  bool isAlone = mesh.getSize(kWorld) == 1;
  Json json{
      {"format", kFormat},
      {"version", isAlone ? 1 : kRecordVersion},
      {"model", settings.model},
      {"consts", settings.consts},
      {"flags", flags},
      {"data", {{"tokens", settings.dataTokens}, {"fingerprint", settings.dataFingerprint}}},
      {"progress",
       {{"step", progress.step},
        {"updates", progress.updates},
        {"skipped_in_a_row", progress.skippedInARow},
        {"tokens", progress.tokens},
        {"data_position", progress.dataPosition}}},
  };
  if (!isAlone)
    json["mesh"] = {{"dp", mesh.dp}, {"ep", mesh.ep}, {"tp", mesh.tp}};
  return formatJson(json);
}

Record parseRecord(std::string_view text) try {
  Json json = Json::parse(text);
  if (json.at("format").get<std::string>() != kFormat)
    fail("it is not the record of a run");
  if (auto version = json.at("version").get<int64_t>(); version > kRecordVersion)
    fail("it has format version {}, and this executable reads up to version {}. Compile the model "
         "with a newer eve",
         version, kRecordVersion);

  Record record;
  auto &[settings, progress] = record;
  json.at("model").get_to(settings.model);
  json.at("consts").get_to(settings.consts);
  for (const auto &[key, values] : json.at("flags").items())
    settings.flags[key] = values.is_array() ? values.get<std::vector<std::string>>()
                                            : std::vector{values.get<std::string>()};
  json.at("data").at("tokens").get_to(settings.dataTokens);
  json.at("data").at("fingerprint").get_to(settings.dataFingerprint);
  if (auto mesh = json.find("mesh"); mesh != json.end())
    settings.mesh = {mesh->at("dp"), mesh->at("ep"), mesh->at("tp")};
  const Json &counters = json.at("progress");
  counters.at("step").get_to(progress.step);
  counters.at("updates").get_to(progress.updates);
  counters.at("skipped_in_a_row").get_to(progress.skippedInARow);
  counters.at("tokens").get_to(progress.tokens);
  counters.at("data_position").get_to(progress.dataPosition);
  return record;
} catch (const Json::exception &error) {
  fail("it is not the record of a run ({})", error.what());
}

} // namespace eve::runtime
