/* Making and destroying endpoints, with all that the lower units hang on them. */
#pragma once

/* Makes it unless it exists. It gets its FIFOs from the next deal. */
int endpoint_make(int index);
void endpoints_destroy(void);

/* For workers that were opened after the start. */
void endpoints_join_network(void);
