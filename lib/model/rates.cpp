#include "model/rates.hpp"

#include <algorithm>
#include <cmath>

namespace bench::detail {
namespace {

std::optional<double> quotient(std::optional<double> top, std::optional<double> bottom) {
  if (!top || !bottom || *bottom <= 0 || !std::isfinite(*top / *bottom)) return std::nullopt;
  return *top / *bottom;
}

}  // namespace

const timing* time_of(const result& r) {
  return r.status == status::ok && r.time_ns ? &*r.time_ns : nullptr;
}

bool has_warning(const result& r, std::string_view code) {
  return std::any_of(r.warnings.begin(), r.warnings.end(), [&](auto& w) { return w.code == code; });
}

std::optional<double> declared_bytes(const work& declared) {
  if (!declared.bytes_read && !declared.bytes_written) return std::nullopt;
  return static_cast<double>(declared.bytes_read.value_or(0)) +
         static_cast<double>(declared.bytes_written.value_or(0));
}

bool declares_work(const result& r) {
  return time_of(r) != nullptr && (declared_bytes(r.work) || r.work.flops);
}

bool beats_limit(const result& r) { return r.limit && r.limit->share > 1.15; }

const device_info* device_of(const result& r, const std::vector<device_info>& devices) {
  const auto found = std::find_if(devices.begin(), devices.end(),
                                  [&](const device_info& d) { return d.id == r.device; });
  return found == devices.end() ? nullptr : &*found;
}

double operation_count(const call_breakdown& call) {
  double count = 0;
  for (const operation_total& op : call.operations) count += op.count;
  return count;
}

rates rates_of(const result& r, const std::vector<device_info>& devices) {
  std::optional<double> items;
  if (r.work.items) items = static_cast<double>(*r.work.items);
  const std::optional<double> bytes = declared_bytes(r.work);
  std::optional<double> time_s;
  if (const timing* time = time_of(r)) time_s = time->estimate / 1e9;

  rates derived;
  derived.items_per_s = quotient(items, time_s);
  derived.bytes_per_s = quotient(bytes, time_s);
  derived.flops_per_s = quotient(r.work.flops, time_s);
  derived.flops_per_byte = quotient(r.work.flops, bytes);
  if (const device_info* device = device_of(r, devices)) {
    derived.peak_bandwidth_percent =
        quotient(derived.bytes_per_s, device->peak_bytes_per_s.value_or(0) / 100);
  }
  return derived;
}

}  // namespace bench::detail
