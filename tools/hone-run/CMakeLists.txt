add_executable(hone-run main.c)
target_link_libraries(hone-run PRIVATE libhone)
set_target_properties(hone-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
