#include "grid.h"

#include "text.h"

#include "base/memory.h"

#include <stdarg.h>
#include <string.h>
#include <wchar.h>

enum { GAP = 2 };

struct grid grid_new(const char *alignments, const char *headings)
{
    struct grid grid = {.alignments = alignments};
    for (const char *column = alignments; *column; column++) {
        size_t length = strcspn(headings, "|");
        grid_add(&grid, "%.*s", (int)length, headings);
        headings += length + 1;
    }
    return grid;
}

void grid_add(struct grid *grid, const char *format, ...)
{
    char cell[TEXT_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, sizeof cell, format, arguments);
    va_end(arguments);
    if ((grid->count & (grid->count + 1)) == 0) /* full at each power of two, less one */
        grid->cells = reallocate(grid->cells, 2 * grid->count + 1, sizeof *grid->cells);
    grid->cells[grid->count++] = duplicate_text(cell);
}

void grid_skip(struct grid *grid, int cells)
{
    for (int i = 0; i < cells; i++)
        grid_add(grid, "%s", "");
}

/* In the terminal's columns. */
static int width_of(const char *cell)
{
    wchar_t letters[TEXT_CAPACITY];
    size_t count = mbstowcs(letters, cell, TEXT_CAPACITY);
    return count == (size_t)-1 ? (int)strlen(cell) : wcswidth(letters, count);
}

void grid_print(struct grid *grid)
{
    size_t columns = strlen(grid->alignments);
    int *widths = allocate_zeroed(columns, sizeof *widths);
    for (size_t i = 0; i < grid->count; i++) {
        int width = width_of(grid->cells[i]);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    int spaces = 0; /* held back until something follows them */
    for (size_t i = 0; i < grid->count; i++) {
        size_t column = i % columns;
        int padding = widths[column] - width_of(grid->cells[i]);
        int before = grid->alignments[column] == 'r' ? padding : 0;
        spaces += before;
        if (grid->cells[i][0]) {
            printf("%*s%s", spaces, "", grid->cells[i]);
            spaces = 0;
        }
        spaces += padding - before + GAP;
        if (column == columns - 1) {
            putchar('\n');
            spaces = 0;
        }
        free(grid->cells[i]);
    }
    free(widths);
    free(grid->cells);
}
