#include "history.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RECENT_BYTES = 1 << 20
};

static int open_history(int flags)
{
    const char *chosen = getenv("TYCHO_HISTORY"), *home = getenv("HOME");
    char path[PATH_MAX];
    if (!chosen && (!home || snprintf(path, sizeof path, "%s/.tycho_history", home) >= PATH_MAX))
        return -1;
    return open(chosen ? chosen : path, flags | O_CLOEXEC, 0600);
}

static void replace(char *text, char old, char new)
{
    for (char *at = strchr(text, old); at; at = strchr(at + 1, old))
        *at = new;
}

void ty_history_read(bool (*visit)(const char *entry))
{
    const int descriptor = open_history(O_RDONLY);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    if (!file)
        return;
    char *entry = NULL;
    size_t capacity = 0;
    bool is_cut = fseek(file, -RECENT_BYTES, SEEK_END) == 0;
    for (; getline(&entry, &capacity, file) > 0; is_cut = false) {
        replace(entry, '\n', '\0');
        replace(entry, '\r', '\n');
        if (!is_cut)
            visit(entry);
    }
    free(entry);
    (void)fclose(file);
}

void ty_history_append(const char *entry)
{
    char *line = strdup(entry);
    const int descriptor = line ? open_history(O_WRONLY | O_APPEND | O_CREAT) : -1;
    if (descriptor >= 0) {
        replace(line, '\n', '\r');
        (void)dprintf(descriptor, "%s\n", line);
        close(descriptor);
    }
    free(line);
}
