#include "text.h"

#include "base/clock.h"
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static void append_formatted(struct text *text, const char *format, va_list arguments)
{
    size_t used = strlen(text->chars), room = sizeof text->chars - used;
    if ((size_t)vsnprintf(text->chars + used, room, format, arguments) >= room)
        memcpy(text->chars + sizeof text->chars - sizeof "...", "...", sizeof "...");
}

struct text text_of(const char *format, ...)
{
    struct text text = {""};
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    return text;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
}

void text_list(struct text *list, const char *separator, const char *item)
{
    text_add(list, "%s%s", list->chars[0] ? separator : "", item);
}

/* These count as printable, but they hide text or turn its direction. */
static bool is_invisible_control(wchar_t letter)
{
    return letter == 0x061c || (letter >= 0x2000 && letter <= 0x206f && wcwidth(letter) == 0);
}

struct text text_printable(const char *untrusted)
{
    struct text text = {""};
    for (size_t left = strnlen(untrusted, TEXT_CAPACITY), length; left > 0; left -= length, untrusted += length) {
        wchar_t letter;
        length = mbrtowc(&letter, untrusted, left, &(mbstate_t){0});
        if (length <= left && iswprint((wint_t)letter) && !is_invisible_control(letter)) {
            text_add(&text, "%.*s", (int)length, untrusted);
        } else {
            text_add(&text, "\\x%02x", (unsigned char)*untrusted);
            length = 1;
        }
    }
    return text;
}

struct text text_counted(long count, const char *one, const char *several)
{
    return text_of("%ld %s", count, count == 1 ? one : several);
}

struct text text_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= KIB && unit + 1 < LENGTH_OF(units); unit++)
        bytes /= KIB;
    return text_of("%.*f %s", unit > 0, bytes, units[unit]);
}

struct text text_duration(uint64_t nanoseconds)
{
    long seconds = (long)(nanoseconds / SECONDS);
    if (seconds == 0)
        return text_of("%ld ms", (long)(nanoseconds / MILLISECONDS));
    if (seconds < 60)
        return text_of("%.1f s", (double)nanoseconds / SECONDS);
    if (seconds < 3600)
        return text_of("%ld min %02ld s", seconds / 60, seconds % 60);
    return text_of("%ld h %02ld min", seconds / 3600, seconds / 60 % 60);
}

struct text text_numbers(const int ascending[], int count)
{
    struct text text = {""};
    for (int first = 0, last; first < count; first = last + 1) {
        int step = first + 1 < count ? ascending[first + 1] - ascending[first] : 0;
        for (last = first; last + 1 < count && ascending[last + 1] - ascending[last] == step;)
            last++;
        text_add(&text, "%s%d", first ? "," : "", ascending[first]);
        if (step == 1 && last - first >= 2)
            text_add(&text, "-%d", ascending[last]);
        else if (last - first >= 5)
            text_add(&text, ",%d,...,%d", ascending[first + 1], ascending[last]);
        else
            last = first;
    }
    return text;
}

/* The length of the UTF-8 character that starts here, as jansson judges it, or 0 if there is none. */
static size_t character_length(const char *bytes)
{
    for (size_t length = 1; length <= strnlen(bytes, 4); length++) {
        json_t *valid = json_stringn(bytes, length);
        if (valid) {
            json_decref(valid);
            return length;
        }
    }
    return 0;
}

json_t *json_untrusted(const char *untrusted)
{
    struct text text = {""};
    for (const char *end = untrusted + strnlen(untrusted, TEXT_CAPACITY / 4); untrusted < end;) {
        size_t length = character_length(untrusted);
        if (length)
            text_add(&text, "%.*s", (int)length, untrusted);
        else
            text_add(&text, "\xef\xbf\xbd");
        untrusted += length ? length : 1;
    }
    return json_string(text.chars);
}

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *json_if_known(int number)
{
    return number >= 0 ? json_integer(number) : json_null();
}

void output_json(json_t *value, bool on_one_line)
{
    size_t format = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9) | (on_one_line ? JSON_COMPACT : JSON_INDENT(2));
    if (json_dumpf(value, stdout, format) != 0)
        die("cannot write the output: %s", strerror(errno));
    putchar('\n');
    json_decref(value);
}

void output_flush(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the output: %s", strerror(errno));
}
