/* From the linker's name of a function to the programmer's. */
#pragma once

#include "base/name.h"

/* A new reference, without parameters or a symbol version. Needs libiberty for C++ and Rust. */
name_t demangle(const char *symbol);
