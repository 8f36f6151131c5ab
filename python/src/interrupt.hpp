#pragma once

namespace bench::python {

/// While this lives, Ctrl-C cancels the measurement before it reaches Python's own handler. Python
/// alone would notice it only in the next call of the body, and replaying a graph makes none.
class cancel_on_interrupt {
 public:
  cancel_on_interrupt();
  cancel_on_interrupt(const cancel_on_interrupt&) = delete;
  cancel_on_interrupt& operator=(const cancel_on_interrupt&) = delete;
  ~cancel_on_interrupt();

 private:
  bool installed_ = false;
};

}  // namespace bench::python
