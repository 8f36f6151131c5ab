// Stands for other versions of the libraries inside libbench.a: the same symbols, doing something
// else. Being ordinary definitions, they would replace the archive's inline ones of the same name.

#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
namespace CLI {
class App {
 public:
  App(std::string description, std::string name);
  void parse(int argc, const char* const* argv);
};
App::App(std::string /*description*/, std::string /*name*/) { std::abort(); }
void App::parse(int /*argc*/, const char* const* /*argv*/) { std::abort(); }
}  // namespace CLI
// NOLINTEND(readability-identifier-naming)
