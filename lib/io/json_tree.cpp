#include "io/json_node.hpp"
#include "io/text.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <nlohmann/json.hpp>

#include <sstream>

namespace bench::detail {
namespace {

using nlohmann::json;

/// The library's message without its error number, or the whole of a long token.
std::string cause_of(const json::exception& e) {
  constexpr std::size_t longest = 200;
  const std::string_view what = e.what();
  return printable(what.substr(what.find("] ") + 2, longest));
}

/// Turns the events of nlohmann's SAX parser into entries.
class tree_builder {
 public:
  tree_builder(std::vector<json_entry>& entries, const std::istream& input,
               const streamed_array& streamed)
      : entries_{&entries}, input_{&input}, streamed_{&streamed} {}

  bool null() { return leaf(nullptr); }
  bool boolean(bool flag) { return leaf(flag); }
  bool number_integer(std::int64_t number) { return leaf(number); }
  bool number_unsigned(std::uint64_t number) { return leaf(number); }
  bool number_float(double number, const std::string& /*text*/) { return leaf(number); }
  bool string(const std::string& text) { return leaf(text); }
  static bool binary(const json::binary_t& /*bytes*/) { return false; }  // JSON text has none
  bool start_object(std::size_t /*size*/) { return open(json_entry::object{}); }
  bool start_array(std::size_t /*size*/) { return open(json_entry::array{}); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& text) {
    key_ = &entries_->emplace_back();
    key_->key = text;
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/, const json::exception& e) {
    if (dynamic_cast<const json::parse_error*>(&e) == nullptr) {
      throw usage_error{"not usable JSON: " + cause_of(e)};
    }
    if (!input_->eof()) throw usage_error{"not valid JSON in UTF-8: " + cause_of(e)};
    const bool blank = entries_->empty() && cause_of(e).find("end of input") != std::string::npos;
    throw usage_error{blank ? "empty, where JSON was expected"
                            : "truncated: the JSON ends before it is complete"};
  }

 private:
  struct container {
    std::size_t entry;
    bool streamed;
    std::size_t children = 0;
  };

  /// Returns the new value's index.
  template <class T>
  std::size_t append(const T& content) {
    json_entry& entry = key_ != nullptr ? *std::exchange(key_, nullptr) : entries_->emplace_back();
    entry.content.emplace<T>(content);
    const std::size_t index = entries_->size() - 1;
    if (!open_.empty()) {
      entry.from_parent = index - open_.back().entry;
      entry.position = open_.back().children++;
    }
    return index;
  }

  template <class T>
  bool leaf(const T& content) {
    return finish(append(content));
  }

  template <class T>
  bool open(T kind) {
    if (open_.size() == max_json_depth) {
      throw usage_error{format("nested deeper than the limit of {} levels", max_json_depth)};
    }
    const std::size_t index = append(kind);
    const bool streamed = std::is_same_v<T, json_entry::array> && open_.size() == 1 &&
                          streamed_->take && entries_->back().key == streamed_->key;
    if (streamed && std::exchange(has_streamed_, true)) {
      throw usage_error{format("\"{}\" is given twice", streamed_->key)};
    }
    open_.push_back({index, streamed});
    return true;
  }

  bool close() {
    const std::size_t index = open_.back().entry;
    open_.pop_back();
    (*entries_)[index].extent = entries_->size() - index;
    return finish(index);
  }

  bool finish(std::size_t index) {
    if (!open_.empty() && open_.back().streamed) {
      streamed_->take(json_node{(*entries_)[index]});
      entries_->resize(index);
    }
    return true;
  }

  std::vector<json_entry>* entries_;
  const std::istream* input_;
  const streamed_array* streamed_;
  std::vector<container> open_;
  json_entry* key_ = nullptr;  ///< the last entry, if it has a key and awaits its value
  bool has_streamed_ = false;
};

}  // namespace

json_tree::json_tree(std::istream& text, const streamed_array& streamed) {
  tree_builder builder{entries_, text, streamed};
  json::sax_parse(text, &builder);
}

json_tree::json_tree(std::string_view text) {
  std::istringstream stream{std::string{text}};
  *this = json_tree{stream};
}

std::string valid_utf8(std::string_view text) {
  const auto quoted = json(text).dump(-1, ' ', false, json::error_handler_t::replace);
  return json_tree{quoted}.root().text();
}

}  // namespace bench::detail
