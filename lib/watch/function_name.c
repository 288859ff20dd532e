#include "watch/function_name.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *(*demangle)(const char *symbol, char *buffer, size_t *length, int *status);

/* A program with such symbols has that library already, and no other program should have to load it. */
static void find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    if (library)
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
}

static void cut_parameters(char *name)
{
    int depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

/* Whether the character at `at` is part of a name like operator<<. */
static bool is_in_operator(const char *name, const char *at)
{
    size_t length = strlen("operator");
    while (at > name && strchr("<>=-", at[-1]))
        at--;
    return (size_t)(at - name) >= length && memcmp(at - length, "operator", length) == 0;
}

/* Those of templates can run to pages. */
static void print_without_template_arguments(const char *whole, char *name, size_t capacity)
{
    size_t used = 0;
    int depth = 0;
    for (const char *at = whole; *at && used + sizeof "<...>" < capacity; at++) {
        bool is_bracket = (*at == '<' || *at == '>') && !is_in_operator(whole, at);
        if (is_bracket && *at == '<') {
            if (depth == 0)
                used = (size_t)(stpcpy(name + used, "<...>") - name);
            depth++;
        } else if (is_bracket && depth > 0) {
            depth--;
        } else if (depth == 0) {
            name[used++] = *at;
        }
    }
    name[used] = '\0';
}

static bool print_cxx_name(const char *symbol, char *name, size_t capacity)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;
    pthread_once(&once, find_demangler);
    char *whole = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!whole)
        return false;
    cut_parameters(whole);
    print_without_template_arguments(whole, name, capacity);
    free(whole);
    return true;
}

/* gfortran's is __MODULE_MOD_PROCEDURE. */
static bool print_fortran_name(const char *symbol, char *name, size_t capacity)
{
    const char *joint = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
    if (joint)
        snprintf(name, capacity, "%.*s::%s", (int)(joint - symbol - 2), symbol + 2, joint + strlen("_MOD_"));
    return joint != NULL;
}

void function_name_of(const char *symbol, char *name, size_t capacity)
{
    if (!print_cxx_name(symbol, name, capacity) && !print_fortran_name(symbol, name, capacity))
        snprintf(name, capacity, "%s", symbol);
}
