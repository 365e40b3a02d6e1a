/* C++ exceptions, by the Itanium C++ ABI, without linking the C++ runtime. */
#ifndef PLUGIN_GUARD_EXCEPTION_H
#define PLUGIN_GUARD_EXCEPTION_H

#include <stddef.h>
#include <unwind.h>

/* Does what `catch (...)` does, with the runtime that the library links. Writes the exception's
 * type and what it says. */
void exception_catch(struct _Unwind_Exception *exception, void *library, char *text, size_t size);

#endif
