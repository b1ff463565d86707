if(NOT TARGET rocprof-trace-decoder::rocprof-trace-decoder)
  get_filename_component(_wavelens_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(rocprof-trace-decoder::rocprof-trace-decoder SHARED IMPORTED)
  set_target_properties(rocprof-trace-decoder::rocprof-trace-decoder PROPERTIES
    IMPORTED_LOCATION "${_wavelens_prefix}/lib/librocprof-trace-decoder.so.0.2.2"
    IMPORTED_SONAME "librocprof-trace-decoder.so.0.2"
    INTERFACE_INCLUDE_DIRECTORIES "${_wavelens_prefix}/include/rocprof-trace-decoder")
  unset(_wavelens_prefix)
endif()
