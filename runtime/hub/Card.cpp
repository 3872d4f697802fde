#include "runtime/hub/Card.h"

#include "runtime/support/Error.h"
#include "runtime/support/Sniff.h"
#include "runtime/support/Text.h"

#include <yaml.h>

#include <algorithm>

namespace eve::runtime::hub {
namespace {

/// From the first line of dashes to before the second, so that lines keep their numbers.
std::string_view findHead(std::string_view readme) {
  if (readme.starts_with(kByteOrderMark))
    readme.remove_prefix(kByteOrderMark.size());
  size_t start = readme.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || readme.substr(start, 3) != "---")
    return "";
  size_t end = std::min(readme.find("\n---", start), readme.find("\r---", start));
  return end == std::string_view::npos ? "" : readme.substr(start, end + 1 - start);
}

/// Each of its functions takes null, for a node that is not there.
class Yaml {
public:
  using Node = const yaml_node_t *;

  explicit Yaml(std::string_view text) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
      throw std::bad_alloc();
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char *>(text.data()),
                                 text.size());
    bool isLoaded = yaml_parser_load(&parser, &document);
    std::string problem = parser.problem ? parser.problem : "";
    size_t line = parser.problem_mark.line + 1;
    yaml_parser_delete(&parser);
    if (!isLoaded)
      fail("line {} is not YAML: {}", line, problem);
  }
  ~Yaml() { yaml_document_delete(&document); }
  Yaml(const Yaml &) = delete;
  Yaml &operator=(const Yaml &) = delete;

  Node getRoot() { return yaml_document_get_root_node(&document); }

  static std::string getText(Node node) {
    if (!node || node->type != YAML_SCALAR_NODE)
      return "";
    std::string text(reinterpret_cast<const char *>(node->data.scalar.value),
                     node->data.scalar.length);
    bool isNull =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && (text == "null" || text == "~");
    return isNull ? "" : text;
  }

  Node find(Node node, std::string_view key) {
    if (node && node->type == YAML_MAPPING_NODE)
      for (auto *pair = node->data.mapping.pairs.start; pair != node->data.mapping.pairs.top;
           ++pair)
        if (getText(getNode(pair->key)) == key)
          return getNode(pair->value);
    return nullptr;
  }

  /// Anything but a list counts as a list of one.
  std::vector<Node> getItems(Node node) {
    if (!node || node->type != YAML_SEQUENCE_NODE)
      return {node};
    std::vector<Node> items;
    for (auto *item = node->data.sequence.items.start; item != node->data.sequence.items.top;
         ++item)
      items.push_back(getNode(*item));
    return items;
  }

private:
  Node getNode(int index) { return yaml_document_get_node(&document, index); }

  yaml_document_t document{};
};

/// `data_files` has patterns, which are then the training split's, or splits with their patterns.
std::vector<SplitPatterns> readSplits(Yaml &yaml, Yaml::Node dataFiles) {
  std::vector<SplitPatterns> splits;
  for (Yaml::Node item : yaml.getItems(dataFiles)) {
    Yaml::Node split = yaml.find(item, "split");
    std::string name = split ? Yaml::getText(split) : "train";
    for (Yaml::Node path : yaml.getItems(split ? yaml.find(item, "path") : item)) {
      std::string pattern = Yaml::getText(path);
      if (pattern.empty())
        continue;
      if (splits.empty() || splits.back().name != name)
        splits.push_back({name});
      splits.back().patterns.push_back(pattern);
    }
  }
  return splits;
}

} // namespace

std::vector<Subset> parseCard(std::string_view readme) {
  Yaml yaml(findHead(readme));
  std::vector<Subset> subsets;
  for (Yaml::Node config : yaml.getItems(yaml.find(yaml.getRoot(), "configs"))) {
    std::string name = Yaml::getText(yaml.find(config, "config_name"));
    std::string mark = toLowerCase(Yaml::getText(yaml.find(config, "default")));
    if (!name.empty())
      subsets.push_back({name, name == "default" || mark == "true" || mark == "yes",
                         Yaml::getText(yaml.find(config, "data_dir")),
                         readSplits(yaml, yaml.find(config, "data_files"))});
  }
  if (subsets.size() == 1)
    subsets.front().isDefault = true;
  return subsets;
}

} // namespace eve::runtime::hub
