option(NFD_WAYLAND "Support Wayland" ON)
if(NFD_WAYLAND)
    pkg_check_modules(WAYLAND REQUIRED wayland-client)
endif()
