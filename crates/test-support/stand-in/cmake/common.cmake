# What the stand-in projects share. They answer to the same options and look for the same
# pkg-config modules as upstream's projects of the version in public/, but never use the network:
# a "download" makes an empty folder in CPM's cache.
#
# Each project lists what it decided in `decisions.txt` in its build folder.
# -DREAL_CAPTURE=PATH makes tracy-capture run that program; without it, it can only shake hands.

set(ROOT "${CMAKE_CURRENT_LIST_DIR}/..")
set(CMAKE_CXX_STANDARD 20)
file(STRINGS "${ROOT}/public/common/TracyVersion.hpp" minor_line REGEX "Minor")
string(REGEX MATCH "[0-9]+" MINOR "${minor_line}")
find_package(PkgConfig)

file(WRITE "${CMAKE_BINARY_DIR}/decisions.txt" "")
function(decide what)
    file(APPEND "${CMAKE_BINARY_DIR}/decisions.txt" "${what}\n")
endfunction()

function(download name)
    message(STATUS "CPM: Adding package ${name}@ (stand-in)")
    if(DEFINED CPM_${name}_SOURCE OR EXISTS "${CPM_SOURCE_CACHE}/${name}")
        decide("${name}: reused")
    elseif(FETCHCONTENT_FULLY_DISCONNECTED)
        message(FATAL_ERROR "${name} has not been downloaded")
    else()
        file(MAKE_DIRECTORY "${CPM_SOURCE_CACHE}/${name}")
        decide("${name}: downloaded")
    endif()
endfunction()

function(system_or_download name module)
    string(TOUPPER ${name} upper)
    pkg_check_modules(${upper} ${module})
    if(${upper}_FOUND AND NOT DOWNLOAD_${upper})
        decide("${name}: system")
    else()
        download(${name})
    endif()
endfunction()

function(add_tool source)
    add_executable(${PROJECT_NAME} ${source})
    target_include_directories(${PROJECT_NAME} PRIVATE "${ROOT}/public/common")
    # 0.11 has no install target.
    if(MINOR GREATER 11)
        install(TARGETS ${PROJECT_NAME})
    endif()
endfunction()

if(NOT NO_ISA_EXTENSIONS)
    decide("native")
endif()
if(MINOR LESS 14 OR NOT NO_LTO)
    decide("lto")
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT LEGACY)
    set(USE_WAYLAND ON)
endif()

option(DOWNLOAD_CAPSTONE "Ignore the system's capstone" ON)
system_or_download(capstone capstone)
if(MINOR EQUAL 11)
    system_or_download(tbb tbb)
else()
    download(zstd)
endif()

if(VENDOR_GUI OR MINOR LESS 14)
    if(NOT USE_WAYLAND)
        system_or_download(glfw glfw3)
    endif()
    system_or_download(freetype freetype2)
    if(GTK_FILESELECTOR AND NOT NO_FILESELECTOR)
        pkg_check_modules(GTK REQUIRED gtk+-3.0)
        decide("gtk")
    elseif(NOT NO_FILESELECTOR)
        pkg_check_modules(DBUS REQUIRED dbus-1)
    endif()
endif()
