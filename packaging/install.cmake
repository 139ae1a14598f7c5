# The libraries as users get them, and the rules for installing and packaging.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# One object in which only hone_* is global, so that no internal name can clash with a program's own.
set(whole ${PROJECT_BINARY_DIR}/libhone.o)
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
    set(merge_flags -O2 -flto=thin -fuse-ld=lld)
elseif(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    set(merge_flags -O2 -w -flto=auto -flinker-output=nolto-rel)
endif()
add_custom_command(OUTPUT ${whole}
                   COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${merge_flags} -o ${whole} -Wl,--whole-archive $<TARGET_FILE:libhone>
                   COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${whole}
                   DEPENDS libhone VERBATIM)
add_custom_target(merged-library DEPENDS ${whole})

cmake_path(GET MSGPACK STEM msgpack_name)
string(REGEX REPLACE "^lib" "" msgpack_name ${msgpack_name})
set(dependencies tommath ${msgpack_name} pthread m)

add_library(hone-static STATIC EXCLUDE_FROM_ALL ${whole})
add_library(hone-shared SHARED EXCLUDE_FROM_ALL ${whole})
target_link_libraries(hone-static INTERFACE ${dependencies})
target_link_libraries(hone-shared PRIVATE ${dependencies})
target_link_options(hone-shared PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map)
set_target_properties(hone-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME hone)
set_target_properties(hone-static PROPERTIES EXPORT_NAME static)
foreach(library hone-static hone-shared)
    add_dependencies(${library} merged-library)
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME hone ARCHIVE_OUTPUT_DIRECTORY lib
                                                LIBRARY_OUTPUT_DIRECTORY lib INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(hone::hone ALIAS hone-shared)
add_library(hone::static ALIAS hone-static)

# The man pages are the commands' own help.
set(man_folder ${PROJECT_BINARY_DIR}/man)
add_custom_command(OUTPUT ${man_folder}/hone.1 COMMAND ${PROJECT_SOURCE_DIR}/packaging/write-man-pages $<TARGET_FILE:hone> ${man_folder}
                   DEPENDS hone packaging/write-man-pages VERBATIM)
add_custom_target(installable DEPENDS hone hone-run hone-static hone-shared ${man_folder}/hone.1)

file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN dependencies " -l" private_libraries)
configure_file(packaging/hone.pc.in hone.pc @ONLY)
write_basic_package_version_file(hone-config-version.cmake COMPATIBILITY SameMinorVersion)

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()
install(TARGETS hone hone-run)
list(TRANSFORM aliases PREPEND ${PROJECT_BINARY_DIR}/ OUTPUT_VARIABLE alias_paths)
install(FILES ${alias_paths} TYPE BIN)
install(TARGETS hone-shared hone-static EXPORT hone)
install(FILES include/hone.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/hone.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(EXPORT hone NAMESPACE hone:: FILE hone-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/hone)
install(FILES ${PROJECT_BINARY_DIR}/hone-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/hone)
install(DIRECTORY ${man_folder}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME hone)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_CONTACT "The hone project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS binutils)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, graphviz, universal-ctags, libtommath-dev, libmsgpack-dev")
include(CPack)
