bench_add_part(schedule
  case_run.cpp clock_watch.cpp measurement.cpp rehearsal.cpp rested.cpp review.cpp
  sample_source.cpp subject.cpp sustained.cpp warnings.cpp)
