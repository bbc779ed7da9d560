# From 22 on, protobuf needs Abseil, which only its own package file knows. Debian's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  # Linked in where that is possible, so that a build can be copied to a GPU host.
  find_library(Protobuf_LIBRARY_RELEASE NAMES libprotobuf.a protobuf)
  find_package(Protobuf REQUIRED)
endif()
