#include "views/frame/action.h"

#include "views/frame/workbench.h"

const Action *action_for_key(const Action *table, KeyScope scope, Key key)
{
    for (const Action *action = table; action->name; action++) {
        g_auto(GStrv) names = NULL;
        if (action->scope & scope)
            names = g_strsplit(action->keys, " ", -1);
        for (size_t i = 0; names && names[i]; i++) {
            if (key_parse(names[i]) == key)
                return action;
        }
    }
    return NULL;
}

const Action *action_named(const Action *table, KeyScope scope, const char *name)
{
    for (const Action *action = table; action->name; action++) {
        if (action->scope & scope && g_str_equal(action->name, name))
            return action;
    }
    return NULL;
}

void action_run(const Action *action, View *view)
{
    const Session *session = view_session(view);
    const bool ready[] = {[NEEDS_VIEW] = view_update(view),
                          [NEEDS_NOTHING] = true,
                          [NEEDS_CONFIG] = session->config != NULL,
                          [NEEDS_PROGRAM] = session->program != NULL};
    if (!ready[action->needs])
        workbench_say(view_workbench(view), ROLE_WARNING, "that needs the project to be built");
    else if (action->run)
        action->run(view);
    else
        action->run_with(view, action->argument);
}
