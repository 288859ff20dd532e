/* The names that a library of this folder shows to programs. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))

/* Gives a function an exported name, which a profiling tool may replace, and which a header may declare otherwise. */
#define EXPORT(function, name)                                                                                         \
    extern __typeof__(function) exported_##name __asm__(#name)                                                         \
        __attribute__((weak, alias(#function), visibility("default")))

#define EXPORT_TWINS(function, name)                                                                                   \
    EXPORT(function, name);                                                                                            \
    EXPORT(function, P##name)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a definition
#define EXPORT_POINTER(name, value) EXPORTED void *exported_##name __asm__(#name) = (value)
