/* The target's side of the packet path. It needs no call by the target: any turn of its endpoint serves. */
#pragma once

void service_register_handlers(void);
