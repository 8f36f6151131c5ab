#include "ranks.hpp"

#include "bindings.hpp"
#include "run/runner.hpp"

#include <bench/error.hpp>

#include <nanobind/stl/string.h>

namespace bench::python {
namespace {

template <class Action>
auto with_gil(Action action) {
  const nb::gil_scoped_acquire gil;
  try {
    return action();
  } catch (const nb::python_error& raised) {
    throw error{nb::str{raised.value()}.c_str()};
  }
}

/// The scheduler may copy and drop this without the GIL.
std::shared_ptr<nb::object> shared(nb::object held) {
  return {new nb::object{std::move(held)}, [](const nb::object* dropped) {
            const nb::gil_scoped_acquire gil;
            delete dropped;
          }};
}

class python_transport final : public transport {
 public:
  explicit python_transport(nb::object ranks) : ranks_{shared(std::move(ranks))} {}
  python_transport(const python_transport&) = delete;
  python_transport& operator=(const python_transport&) = delete;
  ~python_transport() override { tell("close"); }

  [[nodiscard]] int rank() const override { return number("rank"); }
  [[nodiscard]] int size() const override { return number("size"); }
  [[nodiscard]] int local_rank() const override { return number("local_rank"); }

  void send(int to, const std::string& message) override {
    with_gil([&] { ranks_->attr("send")(to, nb::bytes{message.data(), message.size()}); });
  }
  std::optional<std::string> receive(int from, seconds patience) override {
    return with_gil([&]() -> std::optional<std::string> {
      const nb::object got = ranks_->attr("receive")(from, patience.count());
      if (got.is_none()) return std::nullopt;
      const auto message = nb::cast<nb::bytes>(got);
      return std::string{message.c_str(), message.size()};
    });
  }
  std::size_t collectives() override {
    return with_gil([&] { return nb::cast<std::size_t>(ranks_->attr("collectives")()); });
  }
  void abort(const std::string& why) noexcept override { tell("abort", why); }

 private:
  [[nodiscard]] int number(const char* name) const {
    return with_gil([&] { return nb::cast<int>(ranks_->attr(name)); });
  }
  template <class... Texts>
  void tell(const char* method, const Texts&... texts) noexcept try {
    with_gil([&] { ranks_->attr(method)(texts...); });
  } catch (const std::exception&) {
    return;  // What led here is reported, and there is nothing more to try.
  }

  std::shared_ptr<nb::object> ranks_;
};

/// `watch()` returns None, or a `collective_watch`.
void watch_collectives(nb::callable watch) {
  detail::this_runner().watch_collectives = [watch = shared(std::move(watch))] {
    return with_gil([&]() -> detail::collective_watch {
      nb::object look = (*watch)();
      if (look.is_none()) return {};
      return [look = shared(std::move(look))](bool too_late) -> std::shared_ptr<transport> {
        try {
          return with_gil([&] { return make_transport((*look)(too_late)); });
        } catch (const error& e) {
          throw detail::failure{failure_cause::rank, e.what()};
        }
      };
    });
  };
}

}  // namespace

std::shared_ptr<transport> make_transport(const nb::object& ranks) {
  return ranks.is_none() ? nullptr : std::make_shared<python_transport>(ranks);
}

void bind_ranks(nb::module_& module) { module.def("watch_collectives", watch_collectives); }

}  // namespace bench::python
