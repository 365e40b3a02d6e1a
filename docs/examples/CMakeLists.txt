cmake_minimum_required(VERSION 3.13)
project(examples C)
find_package(variate 0.1 REQUIRED)

add_executable(library library.c)
target_link_libraries(library PRIVATE variate::variate m)

find_package(GSL REQUIRED)
add_library(synchrotron MODULE synchrotron.c)
target_link_libraries(synchrotron PRIVATE variate::plugin GSL::gsl)
set_target_properties(synchrotron PROPERTIES PREFIX "")
