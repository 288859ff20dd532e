/* The files of the profile and the trace. Process 0 writes them in MPI_Finalize, through watch_write_files().
 *
 * A job may never get there. So until then the profile's file holds only its heading, and now and then each process
 * saves its share as FILE.parts/RANK.json, where `weft report` finds it. */
#pragma once

/* At the start, so that a long run is not lost to a wrong name, and an earlier run's file is never taken for ours. */
int files_open(void);

void files_save_part_if_due(void);
void files_save_part(void);
