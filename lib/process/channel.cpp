#include "process/channel.hpp"

#include <sys/socket.h>

#include <array>

// On the wire, a message is its topic's byte, its text and a NUL.

namespace bench::detail {

std::pair<descriptor, descriptor> channel::connected_pair() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
          "cannot connect to a worker");
  return {descriptor{ends[0]}, descriptor{ends[1]}};
}

void channel::send(topic about, std::string_view text) const {
  const std::string frame = static_cast<char>(about) + std::string{text} + '\0';
  for (std::string_view rest = frame; !rest.empty();) {
    const auto sent = TEMP_FAILURE_RETRY(::send(socket(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void channel::finish_sending() const { ::shutdown(socket(), SHUT_WR); }

std::optional<message> channel::take() {
  const auto end = arrived_.find('\0', searched_);
  if (end == std::string::npos) {
    searched_ = arrived_.size();
    return std::nullopt;
  }
  message next{static_cast<topic>(arrived_.front()), arrived_.substr(1, end - 1)};
  arrived_.erase(0, end + 1);
  searched_ = 0;
  return next;
}

bool channel::fill() {
  std::array<char, 16384> bytes{};
  const auto count = TEMP_FAILURE_RETRY(::recv(socket(), bytes.data(), bytes.size(), 0));
  if (count > 0) arrived_.append(bytes.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::optional<message> channel::receive() {
  for (;;) {
    if (auto next = take()) return next;
    if (!fill()) return std::nullopt;
  }
}

}  // namespace bench::detail
