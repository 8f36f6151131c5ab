foreach(part IN ITEMS results stats api schedule plan cli run)
  add_subdirectory(${part})
endforeach()
