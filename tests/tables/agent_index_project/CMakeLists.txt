cmake_minimum_required(VERSION 3.21)
project(agent_index_example NONE)
enable_testing()

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../../cmake")
include(WavelensAgentIndex)

add_executable(program IMPORTED)
set_target_properties(program PROPERTIES IMPORTED_LOCATION "${CMAKE_COMMAND}")

wavelens_add_agent_index_tests(
  NAME example
  COMMAND program -E echo "two words"
  TIMEOUT ${TIME_LIMIT}
  LABELS gpu integration
  ENVIRONMENT "STAND_IN_FAULT=${FAULT}")
