# The Tracy profiler's client, as built by tracy-tools. The targets carry the defines that it has.
#
#   Tracy::TracyClient        static, or shared with BUILD_SHARED_LIBS
#   Tracy::TracyClientStatic
#   Tracy::TracyClientShared  for a process in which several libraries are instrumented

function(_tracy_import target kind file libraries)
    if(TARGET ${target})
        return()
    endif()
    get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
    get_filename_component(prefix "${prefix}/../../.." ABSOLUTE)
    add_library(${target} ${kind} IMPORTED)
    set_target_properties(${target} PROPERTIES
        IMPORTED_LOCATION "${prefix}/lib/${file}"
        INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include/tracy"
        INTERFACE_LINK_LIBRARIES "${libraries}")
    set_property(TARGET ${target} PROPERTY INTERFACE_COMPILE_DEFINITIONS @DEFINES@)
endfunction()

_tracy_import(Tracy::TracyClientStatic STATIC "@STATIC@" "@SYSTEM_LIBRARIES@")
if(NOT "@SHARED@" STREQUAL "")
    _tracy_import(Tracy::TracyClientShared SHARED "@SHARED@" "")
endif()
if(BUILD_SHARED_LIBS AND TARGET Tracy::TracyClientShared)
    _tracy_import(Tracy::TracyClient SHARED "@SHARED@" "")
else()
    _tracy_import(Tracy::TracyClient STATIC "@STATIC@" "@SYSTEM_LIBRARIES@")
endif()
