/* Uses the library on a thread that outlives dlclose(). It is not linked to Weft. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void *use_and_unload(void *path)
{
    void *library = dlopen(path, RTLD_NOW);
    int (*init)(int *, char ***), (*finalize)(void);
    *(void **)&init = dlsym(library, "MPI_Init");
    *(void **)&finalize = dlsym(library, "MPI_Finalize");
    if (init(NULL, NULL) == 0 && finalize() == 0 && dlclose(library) == 0)
        puts("survived");
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    return argc != 2 || pthread_create(&thread, NULL, use_and_unload, argv[1]) || pthread_join(thread, NULL);
}
