# Builds libhone, the hone command and the unit tests. The Makefile is the usual way in.
cmake_minimum_required(VERSION 3.25)
file(STRINGS include/hone.h version_line REGEX "define HONE_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(hone VERSION ${version} DESCRIPTION "An optimizing compiler for LLVM IR" LANGUAGES C)

set(HONE_VARIANT release CACHE STRING "release, training, dev, sanitize, sanitize-threads or fuzz")
set(HONE_PROFILE "" CACHE FILEPATH "What tools/training/train wrote, for a release build with clang")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-psabi -Werror)
add_link_options(LINKER:--as-needed -Wno-psabi)
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_link_options(-fuse-ld=lld)
elseif(HONE_VARIANT MATCHES "training|fuzz" OR HONE_PROFILE)
    message(FATAL_ERROR "profiles and fuzzing need clang; with gcc, run cmake yourself and give no HONE_PROFILE")
endif()

# Whatever only an assertion reads is unused without them; the other variants report the real cases.
set(without_assertions -O2 -DNDEBUG -Wno-unused -Wno-unused-parameter -Wno-unused-but-set-parameter)

if(HONE_VARIANT STREQUAL "release")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
    add_compile_options(${without_assertions} -g1)
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU") # Inlining across files misleads gcc's flow-sensitive warnings.
        add_compile_options(-Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-array-bounds)
        add_link_options(-Wno-stringop-overflow)
    endif()
    if(HONE_PROFILE) # Objects of different profiles do not link, so a new one must change every command.
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${HONE_PROFILE})
        file(MD5 ${HONE_PROFILE} profile_sum)
        add_compile_options(-fprofile-use=${HONE_PROFILE} -DPROFILE_SUM=${profile_sum} -Wno-backend-plugin)
    endif()
elseif(HONE_VARIANT STREQUAL "training")
    add_compile_options(${without_assertions} -fprofile-generate=${PROJECT_BINARY_DIR}/profiles
                        "SHELL:-mllvm -vp-static-alloc=false")
    add_link_options(-fprofile-generate)
elseif(HONE_VARIANT STREQUAL "dev")
    add_compile_options(-O2 -g1)
elseif(HONE_VARIANT STREQUAL "sanitize")
    set(sanitizers address,undefined)
elseif(HONE_VARIANT STREQUAL "sanitize-threads")
    set(sanitizers thread)
elseif(HONE_VARIANT STREQUAL "fuzz")
    set(sanitizers address,undefined,fuzzer-no-link)
    # Warnings are the other variants' job. The code knows AddressSanitizer by gcc's macro.
    add_compile_options(-w -U__SANITIZE_ADDRESS__ -D__SANITIZE_ADDRESS__)
else()
    message(FATAL_ERROR "unknown HONE_VARIANT '${HONE_VARIANT}'")
endif()

if(sanitizers)
    # Instrumentation misleads gcc's flow-sensitive warnings.
    add_compile_options(-O1 -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer
                        -Wno-maybe-uninitialized -Wno-format-truncation)
    add_link_options(-fsanitize=${sanitizers})
endif()

# Objects name no absolute path, so that checkouts share one cache.
file(RELATIVE_PATH build_folder ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_compile_options(-fdebug-prefix-map=${PROJECT_BINARY_DIR}=${build_folder})
find_program(CCACHE ccache)
if(CCACHE AND NOT HONE_VARIANT MATCHES "release|training") # A profile is matched by the full paths of its sources.
    set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_library(TOMMATH libtommath.a REQUIRED)
find_library(MSGPACK NAMES libmsgpackc.a libmsgpack-c.a REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(libhone STATIC ${library_sources})
set_target_properties(libhone PROPERTIES OUTPUT_NAME hone POSITION_INDEPENDENT_CODE ON)
target_compile_options(libhone PRIVATE -ftls-model=initial-exec)
target_include_directories(libhone PUBLIC include PRIVATE src ${GENERATED_DIR})
target_link_libraries(libhone PUBLIC ${TOMMATH} ${MSGPACK} pthread m)

# hone_generate(GENERATOR OUTPUT INPUT...) runs `GENERATOR <build>/generated/OUTPUT INPUT...` before libhone is
# compiled. An OUTPUT that ends in .c becomes part of libhone; any other can be included as "OUTPUT".
function(hone_generate generator output)
    set(path ${GENERATED_DIR}/${output})
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${path} COMMAND ${generator} ${path} ${ARGN} DEPENDS ${generator} ${ARGN}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
    string(MAKE_C_IDENTIFIER generate_${output} step)
    add_custom_target(${step} DEPENDS ${path})
    add_dependencies(libhone ${step})
    target_sources(libhone PRIVATE ${path})
endfunction()

file(GLOB generator_lists CONFIGURE_DEPENDS tools/*/CMakeLists.txt)
foreach(list IN LISTS generator_lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS tools/hone/*.c)
if(command_sources)
    # The sources of the HTML pages become data in the command.
    set(page_folder ${PROJECT_SOURCE_DIR}/tools/hone/pages)
    file(GLOB page_names CONFIGURE_DEPENDS RELATIVE ${page_folder} ${page_folder}/*)
    list(TRANSFORM page_names PREPEND ${page_folder}/ OUTPUT_VARIABLE page_paths)
    set(pages ${PROJECT_BINARY_DIR}/pages.o)
    add_custom_command(OUTPUT ${pages} COMMAND ld -r -b binary -z noexecstack -o ${pages} ${page_names}
                       DEPENDS ${page_paths} WORKING_DIRECTORY ${page_folder} VERBATIM)
    find_library(PCRE2 libpcre2-8.a REQUIRED)
    find_library(JANSSON libjansson.a REQUIRED)
    add_executable(hone ${command_sources} ${pages})
    target_link_libraries(hone PRIVATE libhone ${PCRE2} ${JANSSON})
    set(aliases hone-cc hone-c++ hone-llvm-ar hone-llvm-ranlib)
    foreach(alias IN LISTS aliases)
        file(CREATE_LINK hone ${PROJECT_BINARY_DIR}/${alias} SYMBOLIC)
    endforeach()
    if(HONE_VARIANT STREQUAL "release") # Loading shared libraries takes a tenth of the time of a small module.
        target_link_options(hone PRIVATE -static-pie)
    endif()
endif()

add_custom_target(unit-tests)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source IN LISTS unit_sources)
    cmake_path(GET source STEM name)
    add_executable(unit-${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(unit-${name} PRIVATE src ${GENERATED_DIR})
    target_link_libraries(unit-${name} PRIVATE libhone cmocka mpfr gmp)
    add_dependencies(unit-tests unit-${name})
endforeach()
target_link_options(unit-library PRIVATE LINKER:--wrap=reallocarray,--wrap=calloc,--wrap=aligned_alloc,--wrap=mmap)

include(packaging/install.cmake)
add_dependencies(unit-tests installable)

if(HONE_VARIANT STREQUAL "fuzz")
    file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
    foreach(source IN LISTS fuzz_sources)
        cmake_path(GET source STEM name)
        add_executable(fuzz-${name} ${source})
        target_link_libraries(fuzz-${name} PRIVATE libhone -fsanitize=fuzzer)
    endforeach()
endif()
