#include "editor.h"

#include <dlfcn.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "history.h"

/* clang-format off */
#define LIBEDIT_FUNCTIONS(X)                                                              \
    X(el_init) X(el_end) X(el_set) X(el_source) X(el_gets) X(el_wgetc) X(el_line)         \
    X(el_wset) X(el_insertstr) X(el_winsertstr) X(history_init) X(history_end) X(history)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__ (&(name))(name);
    LIBEDIT_FUNCTIONS(DECLARE)
} libedit;

/* libedit's callbacks take no data. */
static struct {
    EditLine *line;
    History *history;
    const char *prompt;
    ty_completer complete;
    void *data;
    bool is_abandoned;
} editor;

enum {
    HISTORY_ENTRIES = 10000,
    CONTROL_C = 3
};

static bool find(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool load_libedit(void)
{
    void *library = dlopen(TYCHO_LIBEDIT, RTLD_NOW);
#define FIND(name) find(library, #name, (void *)&libedit.name) &&
    return LIBEDIT_FUNCTIONS(FIND) true;
}

static const char *current_prompt(EditLine *line)
{
    (void)line;
    return editor.prompt;
}

static bool is_input_waiting(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
}

static unsigned char complete_or_indent(EditLine *line, wint_t key)
{
    (void)key;
    if (is_input_waiting()) { /* a paste that the terminal did not mark */
        libedit.el_insertstr(line, "\t");
        return CC_REFRESH;
    }
    const LineInfo *text = libedit.el_line(line);
    char *before_cursor = strndup(text->buffer, (size_t)(text->cursor - text->buffer));
    if (!before_cursor)
        return CC_ERROR;
    const ty_completion completion = editor.complete(editor.data, before_cursor);
    free(before_cursor);
    libedit.el_insertstr(line, completion.insertion);
    if (!*completion.choices)
        return *completion.insertion ? CC_REFRESH : CC_REFRESH_BEEP;
    (void)fprintf(stderr, "\n%s\n", completion.choices);
    return CC_REDISPLAY;
}

/* Takes all that is between the terminal's marks around a paste as text, line ends included. */
static unsigned char paste(EditLine *line, wint_t key)
{
    (void)key;
    wchar_t typed[2] = {0}, previous = 0;
    while (libedit.el_wgetc(line, typed) == 1 && typed[0] != CONTROL_C) {
        const wchar_t character = typed[0];
        if (character == L'\033') {
            for (const wchar_t *mark = L"[201~"; *mark; mark++)
                if (libedit.el_wgetc(line, typed) != 1 || typed[0] != *mark)
                    break;
            if (typed[0] == L'~')
                break;
        } else if (character != L'\n' || previous != L'\r') {
            typed[0] = character == L'\r' ? L'\n' : character;
            libedit.el_winsertstr(line, typed);
        }
        previous = character;
    }
    return CC_REFRESH;
}

static unsigned char abandon(EditLine *line, wint_t key)
{
    (void)line, (void)key;
    editor.is_abandoned = true;
    (void)fputs("^C\n", stderr);
    return CC_EOF;
}

static void bind_keys(EditLine *line)
{
    static const char *const bindings[][2] = {
        {"^I", "tycho-complete"},
        {"\033[200~", "tycho-paste"},
        {"^C", "tycho-abandon"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"^U", "vi-kill-line-prev"},
        {"\033[1~", "ed-move-to-beg"},
        {"\033[4~", "ed-move-to-end"},
        {"\033[3~", "ed-delete-next-char"},
        {"\033[1;5D", "ed-prev-word"},
        {"\033[1;5C", "em-next-word"},
    };
    libedit.el_set(line, EL_EDITOR, "emacs");
    libedit.el_source(line, NULL);
    libedit.el_wset(line, EL_ADDFN, L"tycho-complete", L"Complete", complete_or_indent);
    libedit.el_wset(line, EL_ADDFN, L"tycho-paste", L"Take a paste", paste);
    libedit.el_wset(line, EL_ADDFN, L"tycho-abandon", L"Abandon the input", abandon);
    /* As a key, Ctrl-C cannot be missed between two reads as a signal can. */
    libedit.el_set(line, EL_SETTY, "-d", "-intr", NULL);
    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
        libedit.el_set(line, EL_BIND, bindings[i][0], bindings[i][1], NULL);
}

/* Gives false if it repeats the last one. */
static bool add_to_history(const char *entry)
{
    return libedit.history(editor.history, &(HistEvent){0}, H_ENTER, entry) > 0;
}

const char *ty_editor_open(ty_completer complete, void *data)
{
    if (!load_libedit())
        return dlerror();
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* which is what Tycho prints */
    editor.complete = complete;
    editor.data = data;
    editor.history = libedit.history_init();
    editor.line = libedit.el_init("tycho", stdin, stderr, stderr);
    if (!editor.history || !editor.line)
        return "out of memory";
    libedit.history(editor.history, &(HistEvent){0}, H_SETSIZE, HISTORY_ENTRIES);
    libedit.history(editor.history, &(HistEvent){0}, H_SETUNIQUE, 1);
    ty_history_read(add_to_history);
    libedit.el_set(editor.line, EL_HIST, libedit.history, editor.history);
    libedit.el_set(editor.line, EL_PROMPT, current_prompt);
    libedit.el_set(editor.line, EL_SIGNAL, 1);
    bind_keys(editor.line);
    return NULL;
}

void ty_editor_close(void)
{
    libedit.el_end(editor.line);
    libedit.history_end(editor.history);
}

static void ask_for_marked_pastes(bool wanted)
{
    const char *terminal = getenv("TERM");
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0)
        (void)fputs(wanted ? "\033[?2004h" : "\033[?2004l", stderr);
}

ty_line_outcome ty_editor_read(const char *prompt, const char **line)
{
    int count = 0;
    editor.prompt = prompt;
    editor.is_abandoned = false;
    libedit.el_set(editor.line, EL_PREP_TERM, 1); /* so that no key after the prompt is cooked */
    ask_for_marked_pastes(true);
    errno = 0;
    *line = libedit.el_gets(editor.line, &count);
    const bool is_abandoned = editor.is_abandoned || (count < 0 && errno == EINTR);
    ask_for_marked_pastes(false);
    return is_abandoned ? TY_LINE_ABANDONED : *line ? TY_LINE_ENTERED : TY_INPUT_ENDED;
}

void ty_editor_remember(const char *entry)
{
    if (*entry && isatty(STDIN_FILENO) && add_to_history(entry))
        ty_history_append(entry);
}
