cmake_minimum_required(VERSION 3.16)
project(tracy-csvexport LANGUAGES CXX)
include(../cmake/common.cmake)
add_tool(csvexport.cpp)
