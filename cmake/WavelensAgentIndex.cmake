#[=======================================================================[.rst:
WavelensAgentIndex
------------------

Tests that rocprofv3 names agents rightly in each of its three agent-index modes::

  wavelens_add_agent_index_tests(
    NAME <name>
    COMMAND <program or target> [<argument>...]
    [TIMEOUT <seconds>]            # for each test; 45 by default
    [LABELS <label>...]
    [ENVIRONMENT <VAR=value>...]   # for the profiled program
    [PROFILER_ARGS <argument>...]) # for rocprofv3

For each mode this adds ``<name>-<mode>-profile``, which runs the program under rocprofv3 with system tracing, and
``<name>-<mode>-check``, which depends on it and runs ``wavelens check``. ``<name>-clean`` first removes earlier output.

Set ``WAVELENS_EXECUTABLE`` or ``ROCPROFV3_EXECUTABLE`` if those programs are not on the path.
#]=======================================================================]

include_guard(GLOBAL)
cmake_policy(VERSION 3.21)

function(wavelens_add_agent_index_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TIMEOUT" "COMMAND;LABELS;ENVIRONMENT;PROFILER_ARGS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: wavelens_add_agent_index_tests(NAME <name> COMMAND <program> [<argument>...] ...)")
  endif()
  if(NOT arg_NAME MATCHES "^[A-Za-z0-9_][A-Za-z0-9_.+-]*$")
    message(FATAL_ERROR "wavelens_add_agent_index_tests: NAME names a folder, so \"${arg_NAME}\" will not do")
  endif()
  if(NOT DEFINED arg_TIMEOUT)
    set(arg_TIMEOUT 45)
  endif()
  find_program(WAVELENS_EXECUTABLE wavelens REQUIRED)
  find_program(ROCPROFV3_EXECUTABLE rocprofv3 HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin REQUIRED)

  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    list(TRANSFORM arg_COMMAND REPLACE "^.+$" "$<TARGET_FILE:${program}>" AT 0)
  endif()

  # Files left by an earlier run would let a check pass when the profiler wrote nothing.
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}-agent-index")
  set(tests "${arg_NAME}-clean")
  add_test(NAME "${arg_NAME}-clean" COMMAND "${CMAKE_COMMAND}" -E rm -rf "${root}/runs")
  set_tests_properties("${arg_NAME}-clean" PROPERTIES FIXTURES_SETUP "${arg_NAME}-clean")

  foreach(mode absolute relative type-relative)
    set(test "${arg_NAME}-${mode}")
    set(job "${root}/${mode}.yaml")
    set(run "${root}/runs/${mode}")
    file(CONFIGURE OUTPUT "${job}" CONTENT [[
jobs:
  - output_file: out
    output_format: [csv, json]
    sys_trace: true
    agent_index: @mode@
]] @ONLY)

    add_test(NAME "${test}-profile"
      COMMAND "${ROCPROFV3_EXECUTABLE}" -i "${job}" -d "${run}" ${arg_PROFILER_ARGS} -- ${arg_COMMAND})
    set_tests_properties("${test}-profile" PROPERTIES
      FIXTURES_REQUIRED "${arg_NAME}-clean"
      FIXTURES_SETUP "${test}"
      ENVIRONMENT "${arg_ENVIRONMENT}"
      ATTACHED_FILES_ON_FAIL "${job}")

    set(files agent_info.csv kernel_trace.csv memory_copy_trace.csv memory_allocation_trace.csv results.json)
    list(TRANSFORM files PREPEND "${run}/out_")
    add_test(NAME "${test}-check" COMMAND "${WAVELENS_EXECUTABLE}" check --agent-index ${mode} "${run}")
    set_tests_properties("${test}-check" PROPERTIES
      FIXTURES_REQUIRED "${test}"
      ATTACHED_FILES_ON_FAIL "${job};${files}"
      # Without a kernel, the test would miss the cells that matter most.
      FAIL_REGULAR_EXPRESSION "\\[no-kernels\\]")
    list(APPEND tests "${test}-profile" "${test}-check")
  endforeach()

  set_tests_properties(${tests} PROPERTIES TIMEOUT "${arg_TIMEOUT}" LABELS "${arg_LABELS}")
endfunction()
