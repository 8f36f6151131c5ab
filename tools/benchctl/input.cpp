#include "benchctl/input.hpp"

#include "benchctl/nvbench.hpp"
#include "io/files.hpp"
#include "io/json_reader.hpp"

#include <utility>

namespace bench::detail {

named_document parse_input(std::string name, std::string_view text) {
  named_document file{std::move(name)};
  naming_file(file.name, [&] {
    const json_tree tree{text};
    const json_node root = tree.root();
    if (is_nvbench(root)) file.source = harness::nvbench;
    file.content = file.source == harness::nvbench ? read_nvbench(root) : read_document(root);
  });
  return file;
}

named_document load_input(const std::string& path) { return parse_input(path, read_file(path)); }

}  // namespace bench::detail
