/* The features that say where a recording's CPUs sat. Damage sets the scanner's overrun. */
#pragma once

#include "file/perfdata/metadata.h"

void topology_read_count(struct metadata *metadata, struct scanner *body);
void topology_read_cores(struct metadata *metadata, struct scanner *body);
void topology_read_nodes(struct metadata *metadata, struct scanner *body);
void topology_read_core_types(struct metadata *metadata, struct scanner *body);
