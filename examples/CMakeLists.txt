# Builds the examples against an installed hone, or with -DHONE_REPOSITORY=URL against one that is fetched and built.
cmake_minimum_required(VERSION 3.25)
project(hone-examples C)

if(HONE_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(hone GIT_REPOSITORY ${HONE_REPOSITORY} GIT_TAG HEAD)
    FetchContent_MakeAvailable(hone)
else()
    find_package(hone 0.1 REQUIRED)
endif()

add_executable(calculator calculator/calculator.c)
target_link_libraries(calculator PRIVATE hone::hone)

add_executable(count-calls custom-pass/count_calls.c)
target_link_libraries(count-calls PRIVATE hone::static)
