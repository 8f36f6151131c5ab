bench_add_part(results
  best.cpp csv.cpp destination.cpp files.cpp identity.cpp json_node.cpp json_reader.cpp
  json_writer.cpp live_file.cpp page.cpp rates.cpp table.cpp text.cpp trace.cpp units.cpp value.cpp)
