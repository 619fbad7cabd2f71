# It downloads a package manager of its own into the cache, and then a package.
set(manager "${CPM_SOURCE_CACHE}/cpm/CPM_0.1.cmake")
string(SHA256 digest "# Loaded already.\n")
file(DOWNLOAD "${UPSTREAM_URL}/CPM.cmake" "${manager}" EXPECTED_HASH SHA256=${digest})
include("${manager}")
CPMAddPackage("${UPSTREAM}/PackageProject.cmake.git@1")
packageProject()
