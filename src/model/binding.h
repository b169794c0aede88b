/* Working out which columns a list of events allows. Private to model/. */
#pragma once

#include "model/events.h"

void columns_bind(struct event_list *list);
void columns_unbind(struct event_list *list);
