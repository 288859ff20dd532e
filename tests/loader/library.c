/* A library with state, which the program links, and a second build of it, which the program opens. */
static int calls, constructed;
static _Thread_local int *counter = &calls;

__attribute__((constructor)) static void construct(void)
{
    constructed++;
}

int COUNT(void);
int COUNT(void)
{
    return 100 * constructed + ++*counter;
}
