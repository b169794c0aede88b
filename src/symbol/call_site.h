/* Recognizes the call instructions of x86-64 and arm64. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/unwind_rule.h"

struct call_site call_site_before(const struct elf_file *elf, uint64_t return_address);
